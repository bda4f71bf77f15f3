// Package corpus owns the inputs that one campaign hands to the next.
package corpus

import (
	"cmp"
	"slices"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// MaxInputSize is the largest input that AFL++ reads.
const MaxInputSize = 1 << 20

// Corpus is the minimized result of fuzzing one target of one source package.
type Corpus struct {
	Entries []Entry
	// Fuzzed is how long the target was fuzzed on this source.
	Fuzzed time.Duration
	// Harness names the harness or command line that was fuzzed.
	Harness digest.Digest
	// Build names the build on which the entries' profiles were taken.
	Build digest.Digest
	// Target defines the target, as JSON, if lilygate found it and no recipe does.
	Target []byte
}

// Set holds a corpus for each target, by name.
type Set map[string]Corpus

// Entry is one input.
type Entry struct {
	Input []byte
	// Profile caches the system calls that the input makes on Corpus.Build.
	Profile []string
}

// Inputs returns the input of each entry.
func (c Corpus) Inputs() [][]byte {
	inputs := make([][]byte, len(c.Entries))
	for i, entry := range c.Entries {
		inputs[i] = entry.Input
	}
	return inputs
}

// Suffices reports whether a campaign that fuzzes harness for the given time
// can take the corpus as the measure of what is standard. A corpus that saw
// less fuzzing would make old behaviour look new.
func (c Corpus) Suffices(harness digest.Digest, duration time.Duration) bool {
	return len(c.Entries) > 0 && c.Harness == harness && c.Fuzzed >= duration
}

// Label describes a stored corpus.
type Label struct {
	Source  string        `json:"source"`
	Version string        `json:"version"`
	Digest  digest.Digest `json:"digest"`
	Target  string        `json:"target"`
	Inputs  int           `json:"inputs"`
	Fuzzed  time.Duration `json:"fuzzed_nanoseconds"`
	Stored  time.Time     `json:"stored"`
	// Accepted is false until the release that grew the corpus is trusted.
	Accepted bool `json:"accepted"`
}

// Compare orders the corpora of one source by version, and then by age.
func (l Label) Compare(other Label) int {
	return cmp.Or(source.Compare(l.Version, other.Version), l.Stored.Compare(other.Stored))
}

// With returns the corpus and those of the inputs that it lacks. They have not
// been traced, so no profile of the result is cached.
func (c Corpus) With(inputs [][]byte) Corpus {
	c.Entries, c.Build = slices.Clone(c.Entries), ""
	for _, input := range Distinct(slices.Concat(c.Inputs(), inputs))[len(Distinct(c.Inputs())):] {
		c.Entries = append(c.Entries, Entry{Input: input})
	}
	return c
}

// Distinct returns each input once, in order, and none that is empty.
func Distinct(inputs [][]byte) [][]byte {
	var distinct [][]byte
	seen := map[digest.Digest]bool{digest.Of(nil): true}
	for _, input := range inputs {
		if sum := digest.Of(input); !seen[sum] {
			seen[sum], distinct = true, append(distinct, input)
		}
	}
	return distinct
}
