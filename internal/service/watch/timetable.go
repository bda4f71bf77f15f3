package watch

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/robfig/cron/v3"

	"lilygate/internal/model/report"
	"lilygate/internal/show/overview"
)

// announcedPauses are the polls that follow an archive's word of an upload,
// which comes before the indexes are written.
var announcedPauses = []time.Duration{2 * time.Second, 10 * time.Second, time.Minute, 5 * time.Minute}

// Timetable polls some routes on their schedules. cron's own runner would
// not catch up after downtime, nor come back early after a fault.
type Timetable struct {
	mu    sync.Mutex
	slots []*slot
	// lanes holds those in which something is under way, by name.
	lanes   map[string]*lane
	changed chan struct{}
}

type slot struct {
	Route
	schedule cron.Schedule
	// due holds the times of the next polls.
	due []time.Time
	// owed says that it has been glanced at, and that the rest of its poll is to come.
	owed     bool
	last     time.Time
	failures int
	fault    string
}

// lane is the routes of one name. A glance at them can begin while the rest of an earlier poll goes on.
type lane struct {
	// glancing and polling are when those began, or zero.
	glancing, polling time.Time
}

// Chores is what a timetable does for the routes of one lane.
type Chores struct {
	// Glance is the quick start of a poll. Poll is the rest, and returns an error or nil for each route.
	Glance func(context.Context, []Route)
	Poll   func(context.Context, []Route) []error
	// Pause returns how long to wait after so many failures in a row.
	Pause func(failures int) time.Duration
}

// NewTimetable returns an empty one.
func NewTimetable() *Timetable {
	return &Timetable{lanes: map[string]*lane{}, changed: make(chan struct{}, 1)}
}

// Reset makes every route due now.
func (t *Timetable) Reset(routes []Route) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.slots = nil
	for _, via := range routes {
		schedule, _ := cron.ParseStandard(via.Schedule) // The configuration was checked.
		t.slots = append(t.slots, &slot{Route: via, schedule: schedule, due: []time.Time{time.Now()}})
	}
	t.wake()
}

// Hasten polls the routes that may have a source, be it as a library, now, or again after a poll that is under way.
func (t *Timetable) Hasten(source string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.slots {
		if s.Matches(source) || s.Dependents > 0 && !s.FromUpstream {
			s.plan(time.Now())
		}
	}
	t.wake()
}

// HastenAll polls every route now, or again after a poll that is under way.
func (t *Timetable) HastenAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.slots {
		s.plan(time.Now())
	}
	t.wake()
}

// Expect polls a route a few times in the next minutes.
func (t *Timetable) Expect(via Route) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.slots {
		if s.Key() != via.Key() {
			continue
		}
		// The earliest stays, so that a stream of announcements cannot put it off.
		s.due = s.due[:1]
		for _, pause := range announcedPauses {
			s.plan(time.Now().Add(pause))
		}
	}
	t.wake()
}

// Run polls until ctx ends, and returns when all its polls have.
func (t *Timetable) Run(ctx context.Context, chores Chores) {
	var work sync.WaitGroup
	defer work.Wait()
	for ctx.Err() == nil {
		for name, slots := range t.take(glanceDue) {
			work.Go(func() {
				chores.Glance(ctx, routesOf(slots))
				t.glanced(name, slots)
			})
		}
		for name, slots := range t.take(pollDue) {
			work.Go(func() { t.polled(name, slots, chores.Poll(ctx, routesOf(slots)), chores.Pause) })
		}
		select {
		case <-ctx.Done():
		case <-t.changed:
		case <-time.After(t.pause()):
		}
	}
}

type step int

const (
	glanceDue step = iota
	pollDue
)

// take returns, by lane, the slots that a step is due for, and marks it as under way.
func (t *Timetable) take(due step) map[string][]*slot {
	t.mu.Lock()
	defer t.mu.Unlock()
	taken, now := map[string][]*slot{}, time.Now()
	for _, s := range t.slots {
		name := s.Name()
		if t.lanes[name] == nil {
			t.lanes[name] = &lane{}
		}
		switch l := t.lanes[name]; {
		case due == glanceDue && !s.due[0].After(now) && (l.glancing.IsZero() || taken[name] != nil):
			l.glancing, taken[name] = now, append(taken[name], s)
			s.due = slices.DeleteFunc(s.due, func(at time.Time) bool { return !at.After(now) })
			s.plan(s.schedule.Next(now))
		case due == pollDue && s.owed && (l.polling.IsZero() || taken[name] != nil):
			l.polling, s.owed, taken[name] = now, false, append(taken[name], s)
		}
	}
	return taken
}

func (s *slot) plan(at time.Time) {
	s.due = append(s.due, at)
	slices.SortFunc(s.due, time.Time.Compare)
	s.due = slices.CompactFunc(s.due, time.Time.Equal)
	s.due = s.due[:min(len(s.due), len(announcedPauses)+1)]
}

func routesOf(slots []*slot) []Route {
	routes := make([]Route, len(slots))
	for i, s := range slots {
		routes[i] = s.Route
	}
	return routes
}

func (t *Timetable) glanced(name string, slots []*slot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lanes[name].glancing = time.Time{}
	for _, s := range slots {
		s.owed = true
	}
	t.wake()
}

func (t *Timetable) polled(name string, slots []*slot, errs []error, pause func(failures int) time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lanes[name].polling = time.Time{}
	for i, s := range slots {
		s.last = time.Now()
		if errs[i] == nil {
			s.failures, s.fault = 0, ""
			continue
		}
		s.failures, s.fault = s.failures+1, report.OneLine(errs[i].Error())
		s.plan(s.last.Add(pause(s.failures)))
	}
	t.wake()
}

// pause is at most a minute, because a timer does not count the time that a
// machine was suspended.
func (t *Timetable) pause() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	pause := time.Minute
	for _, s := range t.slots {
		// The end of a glance wakes the timetable.
		if l := t.lanes[s.Name()]; l == nil || l.glancing.IsZero() {
			pause = min(pause, time.Until(s.due[0]))
		}
	}
	return pause
}

// StuckFor returns how long the oldest step that is under way has taken.
func (t *Timetable) StuckFor() (longest time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range t.lanes {
		for _, began := range []time.Time{l.glancing, l.polling} {
			if !began.IsZero() {
				longest = max(longest, time.Since(began))
			}
		}
	}
	return longest
}

// Status describes each route's polling.
func (t *Timetable) Status() []overview.Watch {
	t.mu.Lock()
	defer t.mu.Unlock()
	watches := []overview.Watch{}
	for _, s := range t.slots {
		l := cmp.Or(t.lanes[s.Name()], &lane{})
		watches = append(watches, overview.Watch{
			Name: s.Name(), LastPoll: s.last, NextPoll: s.due[0], Fault: s.fault, Polling: !l.glancing.IsZero() || !l.polling.IsZero(),
		})
	}
	return watches
}

func (t *Timetable) wake() {
	select {
	case t.changed <- struct{}{}:
	default:
	}
}
