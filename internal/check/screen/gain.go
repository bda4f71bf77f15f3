package screen

import (
	"cmp"
	"maps"
	"slices"

	"lilygate/internal/model/capability"
)

// independent is the architecture of files that every other has too.
const independent = "all"

// Gain is a capability that NEW can reach and OLD could not.
type Gain struct {
	// Use is the one that shows it best, in the file at Path of the binary Package.
	Use           capability.Use `json:"use"`
	Package       string         `json:"package"`
	Path          string         `json:"path"`
	Architectures []string       `json:"architectures"`
	// Finding says that it holds the release. Any other gain is a note.
	Finding bool `json:"finding"`
	// Reason says, as a sentence without its full stop, what is new and why that is a finding or a note.
	Reason string `json:"reason"`

	// Another says that the file, or a library of its own, had the capability before.
	Another bool `json:"another"`

	// rank is that of the rule, from 0 for the most alarming.
	rank int
	// isFamiliar says that the same function made the same call in OLD.
	isFamiliar bool
	// byArguments says that OLD's file made the call too and only what it is given is new, or that it may be no call at all.
	byArguments bool
	// lostSubject says that the file makes no more such calls than it did, and that reading can name what fewer of them act on.
	lostSubject bool
}

// Gains compares the files of two versions of one source package. It returns at most one gain for each capability:
// findings first, and then the most alarming first.
func Gains(older, newer []File) []Gain {
	best := map[capability.Capability]Gain{}
	for _, architecture := range architectures(newer) {
		before := forArchitecture(older, architecture)
		if !slices.Contains(architectures(older), architecture) { // A new port is compared with all the others.
			before = forArchitecture(older, "")
		}
		for c, gain := range compare(before, forArchitecture(newer, architecture)).gains() {
			known, found := best[c]
			if found && known.Finding == gain.Finding {
				gain.Architectures = slices.Concat(known.Architectures, gain.Architectures)
				slices.Sort(gain.Architectures)
				gain.Architectures = slices.Compact(gain.Architectures)
				known.Architectures = gain.Architectures
				gain.byArguments = gain.byArguments && known.byArguments
				gain.lostSubject = gain.lostSubject && known.lostSubject
				known.byArguments, known.lostSubject = gain.byArguments, gain.lostSubject
			}
			best[c] = gain
			if found && byAlarm(known, gain) <= 0 {
				best[c] = known
			}
		}
	}
	for c, gain := range best {
		if gain.Finding && isMisread(gain, architectures(newer)) {
			gain.Finding, gain.Reason = false, gain.Reason+", but only the arguments on a few processors say so"
			best[c] = gain
		}
	}
	return slices.SortedFunc(maps.Values(best), func(a, b Gain) int {
		return cmp.Or(first(a.Finding, b.Finding), a.Use.Capability.Compare(b.Use.Capability))
	})
}

// isMisread reports a gain that most processors lack. Arguments are harder to follow on some, and amd64's are the easiest.
// But even there a subject is lost when a newer compiler moves its call out of the function, among the code that seldom runs.
func isMisread(g Gain, compared []string) bool {
	if g.lostSubject && 2*len(g.Architectures) < len(compared) {
		return true
	}
	return g.byArguments && 3*len(g.Architectures) <= len(compared) && slices.Contains(compared, "amd64") && !slices.Contains(g.Architectures, "amd64")
}

func architectures(files []File) []string {
	seen := map[string]bool{}
	for _, f := range files {
		seen[f.Architecture] = true
	}
	if len(seen) > 1 {
		delete(seen, independent)
	}
	return slices.Sorted(maps.Keys(seen))
}

// forArchitecture returns the files that a machine of one has, or all of them for "".
func forArchitecture(files []File, architecture string) release {
	var r release
	for i, f := range files {
		if architecture == "" || f.Architecture == architecture || f.Architecture == independent {
			r = append(r, &files[i])
		}
	}
	slices.SortStableFunc(r, func(a, b *File) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Package, b.Package)) })
	return r
}

// byAlarm orders the gains of one capability: the one that a reviewer should see comes first.
func byAlarm(a, b Gain) int {
	return cmp.Or(
		first(a.Finding, b.Finding),
		first(b.byArguments, a.byArguments),
		first(a.Use.Entry == capability.OnLoad, b.Use.Entry == capability.OnLoad),
		a.rank-b.rank,
		first(b.isFamiliar, a.isFamiliar),
		first(a.Use.Subject != "", b.Use.Subject != ""),
		first(a.Use.Line != 0, b.Use.Line != 0),
		first(len(a.Use.Path) > 0, len(b.Use.Path) > 0),
		len(a.Use.Path)-len(b.Use.Path),
	)
}

// first puts what is true before what is false.
func first(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
