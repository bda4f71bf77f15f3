package firstrun

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

// standard says what NEW is held to.
type standard struct {
	// first says that there is no earlier version. names holds those of its probes.
	first bool
	names map[string]bool
	// sameEnvironment says that both versions' tests run with the same packages around them.
	sameEnvironment bool

	// known has the highest level of each act that OLD, or a dependency by itself, was seen to do.
	known map[string]level
	// slow holds the names of the stalls that they had.
	slow map[string]bool
}

func newStandard(older []probe, first bool) *standard {
	s := &standard{first: first, names: map[string]bool{}, known: map[string]level{}, slow: map[string]bool{}}
	for _, p := range older {
		s.names[p.name()] = true
	}
	return s
}

// allow takes in what is not NEW's doing.
func (s *standard) allow(o outcome) {
	for _, seen := range o.Sightings {
		key := seen.key()
		s.known[key] = max(s.known[key], seen.Act.Level)
	}
	for _, st := range o.Stalls {
		s.slow[st.name()] = true
	}
}

// key keeps tests and hooks apart. They do much, which must not excuse the same on a mere import.
func (s sighting) key() string {
	return fmt.Sprint(max(s.Probe.Occasion, onStart), s.Act.Does)
}

func (s stall) name() string {
	if s.Lingers {
		return string(s.Probe.Language)
	}
	return s.Probe.name()
}

// threshold is the lowest level that is held.
func (s *standard) threshold(p probe) level {
	switch {
	case p.Occasion == onHook, p.Occasion == onTest && (!s.sameEnvironment || s.slow[p.name()]):
		return hostile
	case s.first, p.Occasion == onStart && !s.names[p.name()]:
		return startling
	default:
		return grave
	}
}

// holds lets a new service talk to the network by itself, since that is what many are for.
func (s *standard) holds(seen sighting) bool {
	isNewService := seen.Probe.Occasion == onHook && !s.names[seen.Probe.name()] && path.Ext(seen.Probe.Path) == ".service"
	isTalk := seen.Act.Capability == capability.Network && !strings.HasPrefix(seen.Act.Does, "starts ")
	return seen.Act.Level >= s.threshold(seen.Probe) && (!isNewService || !isTalk)
}

// news returns the first sighting of each act that is not allowed: those to hold, the worst first, and those to note.
func (s *standard) news(sightings []sighting) (held, noted []sighting) {
	taken := map[string]bool{}
	for _, holds := range []bool{true, false} {
		for _, seen := range sightings {
			allowed, isKnown := s.known[seen.key()]
			if isKnown && allowed >= seen.Act.Level || taken[seen.Act.Does] || holds != s.holds(seen) {
				continue
			}
			if taken[seen.Act.Does] = true; holds {
				held = append(held, seen)
			} else {
				noted = append(noted, seen)
			}
		}
	}
	worstFirst := func(a, b sighting) int { return cmp.Compare(b.Act.Level, a.Act.Level) }
	slices.SortStableFunc(held, worstFirst)
	slices.SortStableFunc(noted, worstFirst)
	return held, noted
}

// outlasting returns the stalls that may hide something. A new hook may start a daemon, and so may a new source's program.
func (s *standard) outlasting(stalls []stall) []stall {
	return slices.DeleteFunc(slices.Clone(stalls), func(st stall) bool {
		isDaemon := st.Probe.Occasion == onHook && !s.names[st.Probe.name()] || st.Probe.Occasion == onStart && s.first
		return !st.Cut || s.slow[st.name()] || isDaemon
	})
}

// maxActs is how many acts one action spells out.
const maxActs = 6

// action is a finding's proof, with the place that it is about.
type action struct {
	report.Action
	at place
}

// actionsOf makes one action of all that a line does. A sighting with no place is put down to what was being run.
func actionsOf(sightings []sighting, owners map[string]string) (actions []action) {
	var lines []string
	byLine := map[string][]sighting{}
	for _, seen := range sightings {
		if seen.At == nil || seen.At.File == "" {
			seen.At = &place{File: seen.Probe.Path, Line: seen.Probe.Line}
		}
		line := fmt.Sprint(seen.owner(owners), seen.At.File, ":", seen.At.Line)
		if byLine[line] == nil {
			lines = append(lines, line)
		}
		byLine[line] = append(byLine[line], seen)
	}
	for _, line := range lines {
		group := byLine[line]
		first := group[0]
		a := report.Action{
			Capability: first.Act.Capability, When: first.When, Path: first.At.File, Line: first.At.Line,
			Package: first.owner(owners),
		}
		if first.Probe.Occasion == onLoad && usrmerge.Path(first.Probe.Path) != usrmerge.Path(a.Path) {
			a.When = strings.Replace(a.When, " it is ", " "+first.Probe.Path+" is ", 1)
		}
		var does []string
		for _, seen := range group {
			does = append(does, seen.Act.Does)
			if len(a.Calls) < maxActs {
				a.Calls = append(a.Calls, seen.Call)
			}
		}
		slices.Sort(does)
		a.Does = inWords(does)
		actions = append(actions, action{Action: a, at: *first.At})
	}
	return actions
}

// owner returns the package of the sighting's place. Rivals may each ship a file of that name.
func (s sighting) owner(owners map[string]string) string {
	if s.At.File == s.Probe.Path {
		return s.Probe.Package
	}
	return owners[usrmerge.Path(s.At.File)]
}

func inWords(clauses []string) string {
	if more := len(clauses) - maxActs; more > 0 {
		clauses = append(clauses[:maxActs:maxActs], "does "+report.Counted(more, "more thing"))
	}
	last := len(clauses) - 1
	if last == 0 {
		return clauses[0]
	}
	return strings.Join(clauses[:last], ", ") + " and " + clauses[last]
}
