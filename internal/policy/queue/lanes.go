package queue

import (
	"iter"
	"time"

	"lilygate/internal/digest"
)

// Ticket is a pending job's place in its lane, with enough of the job to pass it over.
type Ticket struct {
	ID        digest.Digest `json:"id"`
	Source    string        `json:"source"`
	NotBefore time.Time     `json:"not_before,omitzero"`
	Lent      bool          `json:"lent,omitempty"`
	// The place itself tells these.
	Priority Priority `json:"-"`
	Screen   bool     `json:"-"`
}

// Ticket returns the job's.
func (e Entry) Ticket() Ticket {
	return Ticket{
		ID: e.ID, Source: e.Source(), NotBefore: e.NotBefore, Lent: e.Loan != nil, Priority: e.Priority, Screen: e.IsScreen(),
	}
}

// Lanes holds the pending jobs, each lane in the order of their turn.
type Lanes struct {
	Screens, Campaigns iter.Seq[Ticket]
}

// Room is how many jobs can run at once. Screens have room of their own, so that no campaign can keep one waiting.
type Room struct {
	Campaigns, Screens int
	// CoresEach is how many cores a campaign has. A screen has one.
	CoresEach int
}

// Next returns the first job that is due and has room. Its ID is empty if there is none.
//
// A campaign waits for its source's screen, which ranks it, and for any other campaign on that source, which may be
// making the corpus that it needs. The backlog's campaigns wait until all of the backlog is screened.
func (r Room) Next(lanes Lanes, running []Ticket, isDue func(Ticket) bool) Ticket {
	var campaigns, screens, backlog int
	vetting, screening := map[string]bool{}, map[string]bool{}
	for _, t := range running {
		switch {
		case !t.Screen:
			campaigns, vetting[t.Source] = campaigns+1, true
		case t.Priority == Backlog:
			backlog++
			fallthrough
		default:
			screens, screening[t.Source] = screens+1, true
		}
	}
	// The backlog leaves a place for new uploads, and their cores to the fuzzers.
	forBacklog := max(1, r.Screens-1-campaigns*r.CoresEach)
	screeningBacklog, unscreened := backlog > 0, map[string]bool{}
	for t := range lanes.Screens {
		if screening[t.Source] || !isDue(t) {
			continue
		}
		if screens < r.Screens && (t.Priority != Backlog || backlog < forBacklog) {
			return t
		}
		unscreened[t.Source] = true
		if t.Priority == Backlog {
			screeningBacklog = true
			break
		}
	}
	for t := range lanes.Campaigns {
		if campaigns >= r.Campaigns || t.Priority == Backlog && screeningBacklog {
			break
		}
		if !vetting[t.Source] && !screening[t.Source] && !unscreened[t.Source] && isDue(t) {
			return t
		}
	}
	return Ticket{}
}

// Pause is a person's order to start no job.
type Pause struct {
	By    string    `json:"by"`
	Since time.Time `json:"since"`
}
