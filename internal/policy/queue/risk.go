package queue

import (
	"math"
	"time"
)

// Risk is what moves a job ahead of others of its priority.
type Risk struct {
	// DaysToMigration is how long britney's excuses said that the release had still to age.
	DaysToMigration int `json:"days_to_migration,omitempty"`
	// Dependents counts the shipped sources that need one of its packages.
	Dependents int `json:"dependents,omitempty"`
	// These are from its screen. Unsettled means a finding, a failure or something unexamined.
	// Exposed means that it is privileged or listens, and Unchanged that it ships nothing new.
	Unsettled bool `json:"unsettled,omitempty"`
	Exposed   bool `json:"exposed,omitempty"`
	Unchanged bool `json:"unchanged,omitempty"`
}

const day = 24 * time.Hour

// Turn orders the jobs of one priority: it is when the release could migrate, less a head start for
// its risk. Since that is a time, no job waits for ever behind riskier ones that came later.
func (e Entry) Turn() time.Time {
	return e.Enqueued.Add(time.Duration(e.Risk.DaysToMigration)*day - e.Risk.headStart())
}

func (r Risk) headStart() time.Duration {
	const forEachDoubling = 6 * time.Hour
	start := time.Duration(math.Log2(float64(1+r.Dependents)) * float64(forEachDoubling))
	if r.Unsettled {
		start += 2 * day
	}
	if r.Exposed {
		start += day
	}
	if r.Unchanged {
		start -= 2 * day
	}
	return start
}
