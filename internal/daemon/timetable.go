package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/robfig/cron/v3"

	"lilygate/internal/overview"
	"lilygate/internal/report"
)

// announcedPauses are the polls that follow an archive's word of an upload,
// which comes before the indexes are written.
var announcedPauses = []time.Duration{2 * time.Second, 10 * time.Second, time.Minute, 5 * time.Minute}

// timetable polls some routes on their schedules, one at a time. cron's own
// runner would not catch up after downtime, nor come back early after a fault.
type timetable struct {
	mu    sync.Mutex
	slots []*slot
	// busySince is when the poll that is under way began.
	busySince time.Time
	changed   chan struct{}
}

type slot struct {
	route
	schedule cron.Schedule
	// due holds the times of the next polls.
	due      []time.Time
	last     time.Time
	failures int
	fault    string
}

func newTimetable() *timetable {
	return &timetable{changed: bell()}
}

// reset makes every route due now.
func (t *timetable) reset(routes []route) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.slots = nil
	for _, via := range routes {
		schedule, _ := cron.ParseStandard(via.Schedule) // The configuration was checked.
		t.slots = append(t.slots, &slot{route: via, schedule: schedule, due: []time.Time{time.Now()}})
	}
	signal(t.changed)
}

// hasten polls the routes that may have a source, be it as a library, now, or again after a poll that is under way.
func (t *timetable) hasten(source string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.slots {
		if s.Matches(source) || s.Dependents > 0 && !s.fromUpstream {
			s.due = append(s.due, time.Now())
			slices.SortFunc(s.due, time.Time.Compare)
		}
	}
	signal(t.changed)
}

// expect polls a route a few times in the next minutes.
func (t *timetable) expect(via route) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.slots {
		if s.key() != via.key() {
			continue
		}
		// The earliest stays, so that a stream of announcements cannot put it off.
		s.due = s.due[:1]
		for _, pause := range announcedPauses {
			s.due = append(s.due, time.Now().Add(pause))
		}
		slices.SortFunc(s.due, time.Time.Compare)
	}
	signal(t.changed)
}

// run polls until ctx ends.
func (t *timetable) run(ctx context.Context, d *Daemon) {
	for ctx.Err() == nil {
		r, began := d.newRound(), time.Now()
		for s := t.take(began); s != nil && ctx.Err() == nil; s = t.take(began) {
			t.done(s, d.poll(ctx, r, s.route), began, r.Retry.After)
		}
		select {
		case <-ctx.Done():
		case <-t.changed:
		case <-time.After(t.pause()):
		}
	}
}

// take returns a slot that was due when the round began.
func (t *timetable) take(began time.Time) *slot {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.slots, func(s *slot) bool { return !s.due[0].After(began) })
	if i < 0 {
		return nil
	}
	t.busySince = time.Now()
	return t.slots[i]
}

func (t *timetable) done(s *slot, err error, began time.Time, backOff func(failures int) time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.busySince, s.last = time.Time{}, time.Now()
	s.due = append(slices.DeleteFunc(s.due, func(due time.Time) bool { return !due.After(began) }), s.schedule.Next(s.last))
	if s.fault = ""; err == nil {
		s.failures = 0
	} else {
		s.failures, s.fault = s.failures+1, report.OneLine(err.Error())
		s.due = append(s.due, s.last.Add(backOff(s.failures)))
	}
	slices.SortFunc(s.due, time.Time.Compare)
	s.due = slices.CompactFunc(s.due[:min(len(s.due), len(announcedPauses)+1)], time.Time.Equal)
}

// pause is at most a minute, because a timer does not count the time that a
// machine was suspended.
func (t *timetable) pause() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	pause := time.Minute
	for _, s := range t.slots {
		pause = min(pause, time.Until(s.due[0]))
	}
	return pause
}

// stuckFor returns how long the poll under way has taken.
func (t *timetable) stuckFor() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.busySince.IsZero() {
		return 0
	}
	return time.Since(t.busySince)
}

func (t *timetable) status() []overview.Watch {
	t.mu.Lock()
	defer t.mu.Unlock()
	watches := []overview.Watch{}
	for _, s := range t.slots {
		watches = append(watches, overview.Watch{Name: s.name(), LastPoll: s.last, NextPoll: s.due[0], Fault: s.fault})
	}
	return watches
}

func bell() chan struct{} {
	return make(chan struct{}, 1)
}

// signal wakes whoever waits on a bell, now or next.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
