// Package oracle owns the decision whether an input's behaviour is suspicious.
// It is pure: traces go in and differences come out.
package oracle

import (
	"maps"
	"slices"

	"lilygate/internal/model/job"
)

// Oracle judges inputs against the standard behaviours of NEW.
type Oracle struct {
	mode     job.Mode
	standard map[string]Profile
}

// New returns an oracle whose standard behaviours are the given profiles: those
// that the inherited corpus has on NEW.
func New(mode job.Mode, standard []Profile) Oracle {
	o := Oracle{mode: mode, standard: make(map[string]Profile)}
	for _, profile := range standard {
		o.standard[profile.Key()] = profile
	}
	return o
}

// Standards counts the distinct standard profiles.
func (o Oracle) Standards() int {
	return len(o.standard)
}

// Doubts reports whether the behaviour could be suspicious. If not, OLD need
// not be run.
func (o Oracle) Doubts(newer Behavior) bool {
	_, standard := o.standard[newer.Profile.Key()]
	return o.mode == job.Novel || !standard
}

// Difference is what is suspicious about a behaviour.
type Difference struct {
	// Added are kinds of call that NEW makes, and Missing those that it leaves out.
	Added, Missing Profile
}

// Empty reports whether nothing is suspicious.
func (d Difference) Empty() bool {
	return d.size() == 0
}

// Common returns what two differences share: the part that survives a replay.
func (d Difference) Common(other Difference) Difference {
	return Difference{Added: d.Added.within(other.Added), Missing: d.Missing.within(other.Missing)}
}

// Covers reports whether a difference holds all of another.
func (d Difference) Covers(other Difference) bool {
	return other.Common(d).size() == other.size()
}

// ShowsIn reports whether a profile has all the added calls, and none of the missing.
func (d Difference) ShowsIn(p Profile) bool {
	return len(d.Added.without(p)) == 0 && len(d.Missing.within(p)) == 0
}

// IsSlight reports whether all its calls only move data, or ask about the process.
func (d Difference) IsSlight() bool {
	return len(d.Added.Join(d.Missing).without(everyday)) == 0
}

func (d Difference) size() int {
	return len(d.Added) + len(d.Missing)
}

// Judge returns what is suspicious about NEW's behaviour on an input, given
// OLD's on the same input.
//
// OLD is asked only about the calls that set the input apart from its nearest
// standard profile, so a harmless change that touches every input does not
// count against a rare one. Of several nearest profiles, the most favourable
// is taken.
func (o Oracle) Judge(newer, older Behavior) Difference {
	if !o.Doubts(newer) {
		return Difference{}
	}
	if o.mode == job.Novel {
		return newer.ApartFrom(older.Profile)
	}
	var candidates []Difference
	for _, profile := range o.nearest(newer.Profile) {
		difference := newer.ApartFrom(profile)
		if o.mode.AsksOld() {
			difference = difference.Common(newer.ApartFrom(o.testimony(older, newer)))
		}
		candidates = append(candidates, difference)
	}
	return slices.MinFunc(candidates, func(a, b Difference) int { return a.size() - b.size() })
}

// testimony is what OLD counts as doing. Where it crashed or hung, it cannot say
// what a mended version should do next, so it vouches for the calls that are
// standard somewhere, and for printing an error.
func (o Oracle) testimony(older, newer Behavior) Profile {
	if older.Finished {
		return older.Profile
	}
	ordinary := []string{"write"}
	for _, profile := range o.standard {
		ordinary = append(ordinary, profile...)
	}
	return ProfileOf(append(newer.Profile.within(ProfileOf(ordinary)), older.Profile...))
}

// ApartFrom returns how the behaviour differs from a profile. A run that was cut
// short leaves out no calls: it never got to them.
func (b Behavior) ApartFrom(other Profile) Difference {
	difference := Difference{Added: b.Profile.without(other)}
	if b.Finished {
		difference.Missing = other.without(b.Profile)
	}
	return difference
}

// nearest returns the standard profiles at the least Hamming distance, in a
// fixed order. With no standard at all, that is the empty profile.
func (o Oracle) nearest(p Profile) []Profile {
	nearest, least := []Profile{nil}, -1
	for _, key := range slices.Sorted(maps.Keys(o.standard)) {
		profile := o.standard[key]
		switch distance := len(p.without(profile)) + len(profile.without(p)); {
		case least < 0 || distance < least:
			nearest, least = []Profile{profile}, distance
		case distance == least:
			nearest = append(nearest, profile)
		}
	}
	return nearest
}
