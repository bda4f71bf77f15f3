package queue

import "time"

const (
	// MaxInterruptions is how many times the daemon may die under one job.
	MaxInterruptions = 5
	// minFaults is how many tries a job gets, however long each takes.
	minFaults = 3
	// maxPause is the longest wait between two tries.
	maxPause = 2 * time.Hour
)

// Retry says how long a fault counts as a passing one.
type Retry struct {
	// Pause follows the first fault, and doubles after each further one.
	Pause time.Duration
	// GiveUp is how long after its first fault a job gets an inconclusive report.
	GiveUp time.Duration
}

// After returns the pause that follows so many faults in a row.
func (r Retry) After(faults int) time.Duration {
	pause := r.Pause
	for ; faults > 1 && pause < maxPause; faults-- {
		pause = min(2*pause, maxPause)
	}
	return pause
}

// Lasting reports whether one more fault, now, calls for that report.
func (r Retry) Lasting(e Entry, now time.Time) bool {
	return e.Faults+1 >= minFaults && now.Sub(e.FirstFault) >= r.GiveUp
}

// Postpone puts a job back after a fault.
func (r Retry) Postpone(e *Entry, fault string, now time.Time) {
	if e.Faults++; e.Faults == 1 {
		e.FirstFault = now
	}
	e.State, e.LastFault, e.NotBefore = Waiting, fault, now.Add(r.After(e.Faults))
}

// Restart makes a job due now, with a clean record.
func (e *Entry) Restart(origin string, now time.Time) {
	*e = Entry{
		ID: e.ID, Old: e.Old, New: e.New, Through: e.Through, Leads: e.Leads, Built: e.Built,
		UrgentUpload: e.UrgentUpload, Route: e.Route, Report: e.Report,
		Priority: Urgent, Origin: origin, Enqueued: now, State: Waiting,
	}
}

// Rejoin is Restart for one of many, which keeps its priority and its risk.
func (e *Entry) Rejoin(origin string, now time.Time) {
	priority, risk := e.Priority, e.Risk
	e.Restart(origin, now)
	e.Priority, e.Risk = priority, risk
}
