package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

const (
	maxActions    = 2
	maxCallsNamed = 4
)

// Sentence says what a finding is, for a person.
func (r *Report) Sentence(f Finding) string {
	if name := f.Newcomer; name != "" {
		f.Newcomer = ""
		alone := Report{New: Release{Version: name}}
		return fmt.Sprintf("%s brings a new dependency into the archive. %s", r.New.Version, alone.Sentence(f))
	}
	older, newer := "what ships now", r.New.Version
	if r.Old != nil {
		older = r.Old.Version
	}
	if older == newer {
		older, newer = "the old version", "the new version"
	}
	if f.HasInput() && r.Through != nil {
		older, newer = "with "+older+" it", fmt.Sprintf("%s with %s", r.Through.Source, newer)
	}
	switch {
	case r.Old == nil && f.Gain != nil:
		return fmt.Sprintf("In %s, %s.", newer, f.Gain.Can())
	case r.Old == nil && f.Action != nil:
		return fmt.Sprintf("In %s, %s.", newer, f.Action.Clause())
	case f.Action != nil && f.Evidence == ByForce:
		return fmt.Sprintf("In %s, %s. No input was found that does this; it was forced.", newer, f.Action.Clause())
	case f.Action != nil:
		verb, _, _ := strings.Cut(f.Action.Does, " ")
		denial := cmp.Or(map[string]string{"is": "was not", "can": "could not", "cannot": "could"}[verb], "does not")
		return fmt.Sprintf("In %s, %s; in %s it %s.", newer, f.Action.Clause(), older, denial)
	case f.Gain != nil && f.Gain.Another:
		return fmt.Sprintf("In %s, %s, in a way that is new since %s.", newer, f.Gain.Can(), older)
	case f.Gain != nil:
		return fmt.Sprintf("In %s, %s; in %s it could not.", newer, f.Gain.Can(), older)
	case f.Forcing != nil:
		return fmt.Sprintf("%s, %s %s. No input was found that does this; it was forced.", f.Forcing.Condition(), newer, f.Forced())
	case f.Archived:
		return fmt.Sprintf("On one input, the archive's build of %s %s; a rebuild from its source does not, nor does %s.", newer, f.actions(), older)
	case f.FromDependency:
		return fmt.Sprintf("On one input, %s %s. A dependency causes that: %s does it too with the new ones.", newer, f.actions(), older)
	case f.Lineage != nil && r.Old == nil:
		return fmt.Sprintf("The build of %s %s. No honest package needs that.", newer, f.Lineage.Does())
	case f.Lineage != nil && f.Lineage.Changed:
		return fmt.Sprintf("The build of %s %s; that file is not what it was in %s.", newer, f.Lineage.Does(), older)
	case f.Lineage != nil:
		return fmt.Sprintf("The build of %s %s; that of %s does not.", newer, f.Lineage.Does(), older)
	case f.Circumstance != nil:
		when := f.Circumstance.String()
		f.Circumstance = nil
		return strings.Replace(r.Sentence(f), "On one input,", "On one input, "+when+",", 1)
	case f.WrongPassword:
		return fmt.Sprintf("On one input, %s goes ahead though the password is wrong; %s does not.", newer, older)
	case len(f.Syscalls) == 0:
		return fmt.Sprintf("On one input, %s leaves out %s; %s does not.", newer, Named(f.Missing), older)
	case r.Mode == "atypical": // That mode does not ask what OLD does.
		return fmt.Sprintf("On one input, %s %s, which is not typical of it.", newer, f.actions())
	default:
		return fmt.Sprintf("On one input, %s %s; %s does not.", newer, f.actions(), older)
	}
}

// Can says in a clause what the file can do.
func (g Gain) Can() string {
	words := g.Path + " can " + g.Capability.Can()
	if len(g.Uses) > 0 {
		how := g.Uses[0].Via
		if function := g.Uses[0].Function(); function != "" {
			how += " in " + function
		}
		words += " (" + how + ")"
	}
	if g.Package == "" && (len(g.Uses) == 0 || g.Uses[0].Text == "") {
		words += " in code that no build here compiled"
	}
	return Printable(words)
}

// Where says which build has the file.
func (g Gain) Where() string {
	switch {
	case g.Package == "":
		return "in the source"
	case len(g.Architectures) == 0:
		return g.Package + ", as built here"
	default:
		return g.Package + " for " + strings.Join(g.Architectures, ", ")
	}
}

func (f Finding) actions() string {
	odd := slices.DeleteFunc(slices.Clone(f.New.Calls), func(c Call) bool { return !c.Odd || c.Gravity() == 0 })
	slices.SortStableFunc(odd, func(a, b Call) int { return b.Gravity() - a.Gravity() })
	var phrases []string
	for _, call := range slices.CompactFunc(odd, func(a, b Call) bool { return a.Gravity() == b.Gravity() }) {
		if words := call.Does(); words != "" {
			phrases = append(phrases, words)
		}
		// What follows the start of a program is mostly that program starting up.
		if len(phrases) == maxActions || len(phrases) == 1 && capability.OfSyscall(call.Name).Capability == capability.Exec {
			break
		}
	}
	if len(phrases) == 0 {
		return "calls " + Named(f.Syscalls)
	}
	return strings.Join(phrases, " and ")
}

// Gravity orders calls by how much they should alarm a reviewer. It is zero for most.
func (c Call) Gravity() int {
	if known := capability.OfSyscall(c.Name); known.Does != "" {
		return math.MaxInt16 - known.Rank
	}
	return 0
}

// Does says what a call does, in words that need no manual page. It is empty for most.
func (c Call) Does() string {
	switch words := capability.OfSyscall(c.Name).Does; {
	case !strings.Contains(words, "%s"):
		return words
	case len(c.Args) > 0 && c.Args[0] != "":
		return fmt.Sprintf(words, Printable(c.Args[0]))
	default:
		return ""
	}
}
