package oracle

import (
	"slices"
	"strings"

	"lilygate/internal/model/trace"
)

// Profile is a sorted set of kinds of system call.
type Profile []string

// Behavior is what the oracle sees of one run.
type Behavior struct {
	Profile Profile
	// Finished is false after a crash or a time-out.
	Finished bool
}

// Observe projects a trace: the kinds of call that any thread or process made
// on the input, without the noise of the C library.
func Observe(t trace.Trace) Behavior {
	var calls []string
	for _, event := range Telling(t) {
		calls = append(calls, event.Call)
	}
	return Behavior{Profile: ProfileOf(calls), Finished: t.Ending.Finished()}
}

// ProfileOf returns the set of the calls' kinds.
func ProfileOf(calls []string) Profile {
	var profile Profile
	for _, call := range calls {
		profile = append(profile, Kind(call))
	}
	slices.Sort(profile)
	return slices.Compact(profile)
}

// Key is equal for equal profiles.
func (p Profile) Key() string {
	return strings.Join(p, " ")
}

// Has reports whether the profile holds a kind of call.
func (p Profile) Has(kind string) bool {
	_, found := slices.BinarySearch(p, kind)
	return found
}

func (p Profile) without(other Profile) Profile {
	return slices.DeleteFunc(slices.Clone(p), other.Has)
}

func (p Profile) within(other Profile) Profile {
	return p.without(p.without(other))
}

// Join returns the union of two profiles.
func (p Profile) Join(other Profile) Profile {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(p, other))))
}
