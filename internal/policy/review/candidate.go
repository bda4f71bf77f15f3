package review

import (
	"cmp"
	"time"

	"lilygate/internal/digest"
)

// Candidate is a release that waits to pass from one suite to another.
type Candidate struct {
	Source   string        `json:"source"`
	Version  string        `json:"version"`
	Release  digest.Digest `json:"release,omitempty"`
	Incoming string        `json:"incoming,omitempty"`
	Shipped  string        `json:"shipped,omitempty"`
	// Job is the one that vets it against Old, and Since is when that was found.
	Job   digest.Digest `json:"job,omitempty"`
	Old   digest.Digest `json:"old,omitempty"`
	Since time.Time     `json:"since,omitzero"`
	// Screen is the job that screens the binaries which the archive has of it now, if both versions have some.
	// Where nothing follows the screen, it is Job too.
	Screen digest.Digest `json:"screen,omitempty"`
	// Backlog says that it was already waiting when a glob was first polled.
	Backlog bool `json:"backlog,omitempty"`
	// LateBinaries says that it has been built for more since, which is no part of the backlog.
	LateBinaries bool `json:"late_binaries,omitempty"`
	// Rebuild says that its source has shipped, and only binary packages wait: a binNMU, or a late architecture.
	Rebuild bool `json:"rebuild,omitempty"`
	// Awaits is set while something keeps its job out of the queue.
	Awaits Prerequisite `json:"awaits,omitempty"`
	// SecondsWaited is as much of the time since then as lilygate itself has made it wait.
	SecondsWaited float64 `json:"seconds_waited,omitempty"`
	// Also holds further jobs that it waits for, each of which vets it through a package that uses it.
	Also []digest.Digest `json:"also,omitempty"`
	// Through names one of those packages, if only their watch brings it before the gate.
	Through string `json:"through,omitempty"`
	// Binaries names its binary packages, if its watch has a reprepro filter.
	Binaries []string `json:"binaries,omitempty"`
	// Exempt marks a new revision that its watch does not vet.
	Exempt bool `json:"exempt,omitempty"`
	// Alerted says that the team was told of its long wait.
	Alerted bool `json:"alerted,omitempty"`
	// Escaped says that it has reached the shipped suite while it was held.
	Escaped bool `json:"escaped,omitempty"`
}

// Prerequisite is what a candidate needs before it can be queued.
type Prerequisite string

const (
	// WholePoll is awaited by an upload that has only been seen in the incoming suite's index.
	// It stands beside the candidate that it will replace.
	WholePoll Prerequisite = "poll"
	// Excuses is awaited by one that britney has yet to list.
	Excuses Prerequisite = "excuses"
	// Binaries are awaited under a watch that only screens.
	Binaries Prerequisite = "binaries"
	// Predecessor is awaited if the entry of the shipped version cannot be read.
	Predecessor Prerequisite = "predecessor"
)

// Jobs returns all that it waits for.
func (c Candidate) Jobs() []digest.Digest {
	jobs := append([]digest.Digest{c.Job}, c.Also...)
	if c.Screen != "" && c.Screen != c.Job {
		jobs = append(jobs, c.Screen)
	}
	return jobs
}

// Watched returns the name by which a watch covers it.
func (c Candidate) Watched() string {
	return cmp.Or(c.Through, c.Source)
}

// Route names the way that it takes.
func (c Candidate) Route() string {
	return c.Incoming + " -> " + c.Shipped
}

// Waited returns SecondsWaited.
func (c Candidate) Waited() time.Duration {
	return time.Duration(c.SecondsWaited * float64(time.Second))
}
