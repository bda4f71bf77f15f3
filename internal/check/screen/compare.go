package screen

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
)

// comparison is OLD against NEW, for one architecture.
type comparison struct {
	older, newer release
	predecessors map[*File]release
	// source and libraries are what OLD could do, and what its libraries could.
	source, libraries tally
	// seen has each way in which OLD used a capability, and lost those that some file has given up.
	seen, lost map[way]bool
	// exports has OLD's, with what each could reach.
	exports map[string][]capability.Capability
	// amidMuch holds the calls, with their subjects, that a file has gained which has changed much. Scripts share no source, and do not count.
	amidMuch map[way]bool
	// names are those of OLD's packages and files.
	names []string
}

// way is a capability with a call, with a subject, or with neither.
type way struct {
	capability.Capability
	via, subject string
}

func callOf(u capability.Use) way { return way{Capability: u.Capability, via: u.Via} }

func wholeOf(u capability.Use) way { return way{u.Capability, u.Via, u.Subject} }

var dottedNumber = regexp.MustCompile(`\d+(\.\d+)+`)

// subjectOf takes two versions of one download for the same. The host must be the very same, since it may be an address.
func subjectOf(u capability.Use) way {
	subject := u.Subject
	if scheme, rest, isURL := strings.Cut(subject, "://"); isURL && u.Capability == capability.Network {
		host, file, _ := strings.Cut(rest, "/")
		subject = scheme + "://" + host + "/" + dottedNumber.ReplaceAllString(file, "0")
	}
	return way{Capability: u.Capability, subject: subject}
}

func compare(older, newer release) *comparison {
	c := &comparison{
		older: older, newer: newer, predecessors: predecessors(older, newer),
		source: older.where(func(f *File) bool { return !f.isExample() }).tally(), libraries: older.where(func(f *File) bool { return !f.isProgram() }).tally(),
		seen: map[way]bool{}, lost: map[way]bool{}, exports: map[string][]capability.Capability{},
		amidMuch: map[way]bool{},
	}
	kept := map[*File]map[way]bool{}
	for _, f := range older {
		kept[f] = map[way]bool{}
	}
	for f, before := range c.predecessors {
		for _, old := range before {
			for _, u := range f.Uses {
				kept[old][callOf(u)] = true
			}
		}
	}
	for _, f := range older {
		c.names = append(c.names, f.name(), strings.ToLower(f.Package))
		for _, u := range f.Uses {
			c.seen[callOf(u)], c.seen[subjectOf(u)] = true, true
			c.lost[callOf(u)] = c.lost[callOf(u)] || !kept[f][callOf(u)]
		}
		for name, reaches := range f.Exports {
			c.exports[name] = append(c.exports[name], reaches...)
		}
	}
	return c
}

// candidate is a use in NEW, with what the rules ask about its file.
type candidate struct {
	*comparison
	use        capability.Use
	isBorrowed bool
	file       *File
	// before is what the file's predecessors could do, if it has any.
	before tally
	isNew  bool
	// opened has the capabilities that an export reaches, which was there in OLD and did not.
	opened map[capability.Capability]bool
	// added counts the uses with no subject that it has more than before, and addedInAll any. Both are nil unless the file has barely changed.
	added, addedInAll map[capability.Capability]int
	hasChangedMuch    bool
}

func (c *comparison) candidateOf(f *File) candidate {
	before := c.predecessors[f]
	one := candidate{comparison: c, file: f, before: before.tally(), isNew: len(before) == 0, opened: c.opened(f)}
	one.added = added(before, f, func(u capability.Use) bool { return u.Subject == "" && !c.amidMuch[wholeOf(u)] })
	one.addedInAll = added(before, f, func(capability.Use) bool { return true })
	one.hasChangedMuch = hasChangedMuch(before, f)
	return one
}

func (c *comparison) gains() map[capability.Capability]Gain {
	for _, f := range c.newer {
		if f.Language != string(lang.Shell) && hasChangedMuch(c.predecessors[f], f) {
			c.noteMore(f)
		}
	}
	best := map[capability.Capability]Gain{}
	for _, f := range c.newer {
		one := c.candidateOf(f)
		for i, u := range slices.Concat(f.Uses, f.Borrowed) {
			one.use, one.isBorrowed = u, i >= len(f.Uses)
			gain, gained := one.judge()
			if known, found := best[u.Capability]; gained && (!found || byAlarm(gain, known) < 0) {
				best[u.Capability] = gain
			}
		}
	}
	return best
}

// noteMore adds to amidMuch the calls that a file makes more often than each of its predecessors.
func (c *comparison) noteMore(f *File) {
	count := func(f *File) map[way]int {
		uses := map[way]int{}
		for _, u := range f.Uses {
			uses[wholeOf(u)]++
		}
		return uses
	}
	more := count(f)
	for _, old := range c.predecessors[f] {
		then := count(old)
		maps.DeleteFunc(more, func(w way, now int) bool { return now <= then[w] })
	}
	for w := range more {
		c.amidMuch[w] = true
	}
}

func (c *comparison) opened(f *File) map[capability.Capability]bool {
	opened := map[capability.Capability]bool{}
	for name, reaches := range f.Exports {
		reached, existed := c.exports[name]
		for _, one := range reaches {
			opened[one] = opened[one] || existed && !slices.Contains(reached, one)
		}
	}
	return opened
}

// A file has barely changed if its code has grown or shrunk by no more than this many bytes, and it has
// no more than this many new strings. A large one may have this share of either.
const barelyBytes, barelyTexts, barelyShare = 4096, 100, 0.02

// hasChangedMuch goes by the strings too, since a file may happen to keep its size. A new file has not changed.
func hasChangedMuch(before release, f *File) bool {
	return len(before) > 0 && (!hasKeptSize(before, f) || newTexts(before, f) > max(barelyTexts, int(barelyShare*float64(len(f.Texts)))))
}

func hasKeptSize(before release, f *File) bool {
	return slices.ContainsFunc(before, func(old *File) bool {
		return old.Size > 0 && math.Abs(float64(f.Size-old.Size)) <= max(barelyBytes, barelyShare*float64(old.Size))
	})
}

func newTexts(before release, f *File) (count int) {
	for _, sum := range f.Texts {
		had := func(old *File) bool {
			_, found := slices.BinarySearch(old.Texts, sum)
			return found
		}
		if !slices.ContainsFunc(before, had) {
			count++
		}
	}
	return count
}

// added compares with whichever predecessor had the most, since a static and a shared library have one name.
func added(before release, f *File, counts func(capability.Use) bool) map[capability.Capability]int {
	if !hasKeptSize(before, f) {
		return nil
	}
	count := func(f *File) map[capability.Capability]int {
		uses := map[capability.Capability]int{}
		for _, u := range f.Uses {
			if counts(u) {
				uses[u.Capability]++
			}
		}
		return uses
	}
	now := count(f)
	more := maps.Clone(now)
	for _, old := range before {
		for c, then := range count(old) {
			more[c] = min(more[c], now[c]-then)
		}
	}
	return more
}

func (c candidate) judge() (Gain, bool) {
	gain := Gain{Use: c.use, Package: c.file.Package, Path: c.file.Path, Architectures: []string{c.file.Architecture}}
	gain.isFamiliar = c.before.places[placeOf(c.use)]
	// Where functions have no known bounds, a call may be counted twice.
	isSameCall := c.before.harmless[c.use.Via] || c.seen[callOf(c.use)] && c.added != nil && (c.added[c.use.Capability] <= 0 || c.file.isARM())
	isOnLoad := c.use.Entry == capability.OnLoad
	// There a constructor may also seem to run on into the function after it.
	runsOn := isOnLoad && c.file.isARM() && c.seen[callOf(c.use)] &&
		(len(c.use.Path) > maxNeedlessPath || len(c.use.Path) > 1 && c.seen[subjectOf(c.use)])
	gain.byArguments = ((isSameCall || c.mayBeConstant()) && !isOnLoad || runsOn) && !capability.IsTelling(c.use)
	tried := rules
	if !c.use.Capability.IsGrave() {
		tried = rules[:1]
	}
	gain.rank = slices.IndexFunc(tried, func(r rule) bool { return r.applies(c) })
	if gain.rank < 0 {
		return Gain{}, false
	}
	gain.Reason, gain.Finding = rules[gain.rank].reason, rules[gain.rank].holds && c.use.Capability.IsGrave()
	gain.Another = strings.HasPrefix(gain.Reason, littleElse) || c.isBorrowed && c.libraries.reached[c.use.Capability] && c.use.Entry != capability.OnLoad
	gain.lostSubject = strings.HasPrefix(gain.Reason, littleElse) && c.use.Subject == "" && c.addedInAll[c.use.Capability] <= 0
	if at := slices.IndexFunc(excuses, func(r rule) bool { return gain.Finding && r.applies(c) }); at >= 0 {
		gain.Reason, gain.Finding = gain.Reason+", but "+excuses[at].reason, false
	}
	return gain, true
}
