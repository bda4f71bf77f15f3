// Package review owns what people decide about releases, and what follows from
// it: which reports still need a person, and which releases are trusted. It is pure.
package review

import (
	"fmt"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

// Action is a kind of decision.
type Action string

const (
	// Accept answers a report's findings, and trusts its release.
	Accept Action = "accept"
	// Reject holds a release for good.
	Reject Action = "reject"
	// Waive answers one finding, or its capability in one function, in every release of its package.
	Waive Action = "waive"
	// Withdraw ends a waiver, as if it had never been given.
	Withdraw Action = "withdraw"
	// Retest runs a report's campaign again.
	Retest Action = "retest"
	// Expedite lets a release through that could not be vetted in time, or at all.
	Expedite Action = "expedite"
)

// Past returns the action's past tense.
func (a Action) Past() string {
	switch a {
	case Withdraw:
		return "withdrew"
	case Waive, Expedite:
		return string(a) + "d"
	default:
		return string(a) + "ed"
	}
}

// Person is who decides.
type Person struct {
	Name string `json:"by"`
	// Via says who vouches for the name: "command", "link", "token" or "oidc".
	Via string `json:"via"`
}

// Decision is an entry of a package's history, which is only ever added to.
type Decision struct {
	Action Action `json:"action"`
	Person
	At      time.Time     `json:"at"`
	Reason  string        `json:"reason"`
	Source  string        `json:"source"`
	Version string        `json:"version"`
	Release digest.Digest `json:"release"`
	// Report is empty for Expedite.
	Report string `json:"report,omitempty"`
	// Findings holds the fingerprints that the decision is about.
	Findings []digest.Digest `json:"findings,omitempty"`
	// Scopes narrows a waiver, or its withdrawal, to one function. A rejection ends the waivers of those that it has.
	Scopes []report.Scope `json:"scopes,omitempty"`
	// Expires is the end of a waiver, if it has one.
	Expires time.Time `json:"expires,omitzero"`
	// Repeated says that the request had been carried out already, as after a double click. It is never stored.
	Repeated bool `json:"repeated,omitempty"`
}

func (d Decision) equal(other Decision) bool {
	return d.Action == other.Action && d.Person == other.Person && d.At.Equal(other.At) && d.Reason == other.Reason &&
		d.Release == other.Release && d.Report == other.Report && d.Expires.Equal(other.Expires) &&
		slices.Equal(d.Findings, other.Findings) && slices.Equal(d.Scopes, other.Scopes)
}

// Request is a decision as a person asks for it.
type Request struct {
	Action Action `json:"action"`
	// Report is a report's id, or the start of one. Expedite takes Source and Version instead.
	Report  string `json:"report,omitempty"`
	Source  string `json:"source,omitempty"`
	Version string `json:"version,omitempty"`
	// Release, if it is set, is the digest of the upload that the person has seen. No other is decided.
	Release digest.Digest `json:"release,omitempty"`
	Reason  string        `json:"reason"`
	// Finding is the number, from 1, of the finding whose waiver it is. Function narrows that, and Expires is for [ParseExpiry].
	Finding  int    `json:"finding,omitempty"`
	Function string `json:"function,omitempty"`
	Expires  string `json:"expires,omitempty"`
	// Also holds the whole ids of other reports on the release, whose findings an acceptance answers too.
	Also []string `json:"also,omitempty"`
	// Revision is how many decisions on the release the person has seen. Without
	// it, going against someone else's decision takes Overrule.
	Revision *int `json:"revision,omitempty"`
	Overrule bool `json:"overrule,omitempty"`
}

// Fault says what is wrong with a request.
type Fault int

const (
	// Invalid is a request that makes no sense.
	Invalid Fault = iota
	// Unknown is a request about something that is not there.
	Unknown
	// Conflict is a request that would undo what its author has not seen.
	Conflict
)

// RefusedError is a request that was not carried out, through no fault of lilygate's.
type RefusedError struct {
	Fault  Fault
	Reason string
}

func (e *RefusedError) Error() string {
	return e.Reason
}

// Refuse returns a RefusedError.
func (f Fault) Refuse(format string, args ...any) error {
	return &RefusedError{Fault: f, Reason: fmt.Sprintf(format, args...)}
}
