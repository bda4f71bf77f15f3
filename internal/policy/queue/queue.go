// Package queue owns the rules of the daemon's queue: what goes first, what a
// newer upload displaces, and when to try again or give up. It is pure.
package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
)

// Entry is a job, from when it is found until it is settled and after.
type Entry struct {
	// ID is the pair's: it names its sources by content.
	ID digest.Digest `json:"id"`
	// Old is nil for a package with no earlier version.
	Old *Side `json:"old"`
	New Side  `json:"new"`
	// Through and Leads are the pair's, if it is of a library.
	Through *Side      `json:"through,omitempty"`
	Leads   []job.Lead `json:"leads,omitempty"`
	// Built is the pair's, if the job is a screen.
	Built digest.Digest `json:"built,omitempty"`
	// Route names the way that the upload takes. Only uploads on one route displace each other.
	Route    string   `json:"route"`
	Priority Priority `json:"priority"`
	Risk     Risk     `json:"risk,omitzero"`
	// UrgentUpload says that the uploader called it urgent.
	UrgentUpload bool `json:"urgent_upload,omitempty"`
	// Origin says how the job came to be queued, or who asked for it.
	Origin   string    `json:"origin"`
	Enqueued time.Time `json:"enqueued"`

	State State `json:"state"`
	// NotBefore is the end of the pause after a fault.
	NotBefore     time.Time `json:"not_before,omitzero"`
	FirstFault    time.Time `json:"first_fault,omitzero"`
	Faults        int       `json:"faults,omitempty"`
	LastFault     string    `json:"last_fault,omitempty"`
	Interruptions int       `json:"interruptions,omitempty"`
	// Outage says that its faults have lasted, and that Report tells of them.
	Outage bool `json:"outage,omitempty"`
	// Loan is set while the job runs in the pool of workers.
	Loan *Loan `json:"loan,omitempty"`
	// Report is the id of the job's latest report.
	Report string `json:"report,omitempty"`
}

// Loan is what lets a worker's campaign outlast the daemon that handed it out.
type Loan struct {
	// Token names this one handing-out, and cannot be guessed.
	Token string `json:"token"`
	// Job names the job as it was handed out, as JSON, in the blob store.
	Job digest.Digest `json:"job"`
	// Worker is empty while none has the job. Its result must have the Key.
	Worker string `json:"worker,omitempty"`
	Key    string `json:"key,omitempty"`
}

// Side is a release by reference to a configured suite, which is read afresh
// when the job starts: by then the mirror may have dropped the older .debs.
type Side struct {
	Package source.Package `json:"package"`
	Suite   string         `json:"suite"`
	Depth   int            `json:"depth,omitempty"`
}

// Source returns the name of the package.
func (e Entry) Source() string {
	return e.New.Package.Name
}

// IsScreen reports whether the job builds nothing, and so has a lane of its own.
func (e Entry) IsScreen() bool {
	return e.Built != ""
}

// Watched returns the name by which a watch covers the job.
func (e Entry) Watched() string {
	return cmp.Or(e.Through, &e.New).Package.Name
}

// State is where a job stands.
type State string

// The states.
const (
	Waiting    State = "waiting"
	Running    State = "running"
	Done       State = "done"
	Cancelled  State = "cancelled"
	Superseded State = "superseded"
)

// Pending reports whether a job in this state is still to be settled.
func (s State) Pending() bool {
	return s == Waiting || s == Running
}

// Priority orders the queue. Within one priority, [Entry.Turn] does.
type Priority string

const (
	// Urgent is for security uploads, and what a person asked for.
	Urgent Priority = "urgent"
	// Normal is for an upload that arrived while lilygate was watching.
	Normal Priority = "normal"
	// Upstream is for a tarball that nobody has uploaded yet.
	Upstream Priority = "upstream"
	// Backlog is for what a glob matched in a watch's first poll, and for an upload that a newer one has overtaken.
	Backlog Priority = "backlog"
)

// Priorities lists the priorities, highest first.
func Priorities() []Priority {
	return []Priority{Urgent, Normal, Upstream, Backlog}
}

// Rank is zero for the highest priority.
func (p Priority) Rank() int {
	return slices.Index(Priorities(), p)
}

// Policy says what to do when uploads of one package outrun their vetting.
type Policy string

const (
	// All vets every upload.
	All Policy = "all"
	// Latest drops the uploads that wait, and lets a running one finish.
	Latest Policy = "latest"
	// Interrupt stops the running one too.
	Interrupt Policy = "interrupt"
)

// ParsePolicy reads a policy's name in any letter case.
func ParsePolicy(name string) (Policy, error) {
	if policy := Policy(strings.ToLower(strings.TrimSpace(name))); slices.Contains([]Policy{All, Latest, Interrupt}, policy) {
		return policy, nil
	}
	return "", fmt.Errorf("unknown policy %q; choose all, latest or interrupt", name)
}

// Displaces reports whether a new job takes the place of a pending one. Since
// each job compares with the shipped version, the newer covers the other's changes.
func (p Policy) Displaces(newer, pending Entry) bool {
	if !newer.follows(pending) {
		return false
	}
	if pending.State == Running {
		return p == Interrupt
	}
	// The archive drops the binaries of an earlier upload. The same upload comes again when the shipped version has moved.
	return p != All || pending.IsScreen() || newer.New.Package.Commit == nil && newer.New.Package.Digest() == pending.New.Package.Digest()
}

// Overtakes reports whether a new job sends a waiting one to the back of the queue. Only the newest
// upload is at the gate, and must not wait behind earlier ones. A branch's commits keep their order.
func (e Entry) Overtakes(pending Entry) bool {
	return e.follows(pending) && pending.State == Waiting && e.New.Package.Commit == nil
}

func (e Entry) follows(earlier Entry) bool {
	sameWay := e.Route == earlier.Route && e.Source() == earlier.Source() && e.Watched() == earlier.Watched()
	sameKind := e.IsScreen() == earlier.IsScreen() && e.Leads == nil && earlier.Leads == nil
	return sameWay && sameKind && e.ID != earlier.ID && !e.New.Package.Precedes(earlier.New.Package)
}

// Merge returns what a known job becomes when it is found again.
func Merge(known, found Entry) Entry {
	switch {
	case known.State == Superseded:
		return found // What displaced it has been withdrawn, or its watch is back.
	case known.State == Waiting && found.Priority == Urgent && known.Priority != Urgent:
		known.Priority, known.Origin, known.UrgentUpload = found.Priority, found.Origin, found.UrgentUpload
	}
	return known
}
