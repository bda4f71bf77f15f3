package queue

import (
	"slices"
	"time"
)

// Load is what the machines are doing at one moment.
type Load struct {
	// Slots is how many campaigns can run at once.
	Slots     int
	Campaigns []Occupant
}

// Occupant is a running campaign.
type Occupant struct {
	Source string
	// Fuzzing says that it is in a step whose length lilygate chose, and has had less than its watch's least budget.
	Fuzzing bool
	// Urgent says that it went ahead on its uploader's word.
	Urgent bool
}

// Charge returns how much of elapsed counts towards max_wait, for a source whose release waits for these jobs.
// Only lilygate's own delay counts. An uploader decides how long a build or a screen takes, of that release or of a decoy,
// and a mirror decides how long it fails.
func (l Load) Charge(source string, jobs []Entry, elapsed time.Duration) time.Duration {
	stopsTheClock := func(e Entry) bool { return e.State.Pending() && (e.Faults > 0 || e.IsScreen()) }
	if slices.ContainsFunc(jobs, stopsTheClock) {
		return 0
	}
	slots := max(1, l.Slots, len(l.Campaigns))
	own := slots
	for _, o := range l.Campaigns {
		if o.Source == source {
			return 0
		}
		if !o.Fuzzing || o.Urgent {
			own--
		}
	}
	return elapsed * time.Duration(own) / time.Duration(slots)
}
