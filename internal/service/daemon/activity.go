package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/policy/queue"
	"lilygate/internal/run/failpoint"
	"lilygate/internal/service/cluster"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/overview"
	"lilygate/internal/show/progress"
)

// slack is how long a campaign may go without news beyond the limits of its own
// steps. It covers the longest step that gives none: comparing two source trees.
const slack = 90 * time.Minute

// activity is a running campaign. It watches the campaign for the log, the
// status and the watchdog.
type activity struct {
	id digest.Digest
	// ticket is zero while a corpus is grown.
	ticket queue.Ticket
	pkg    source.Package
	setup  *watch.Setup
	log    zerolog.Logger
	began  time.Time
	stop   context.CancelCauseFunc
	// stopped says that it was halted, as opposed to the daemon's stopping.
	stopped atomic.Bool
	// loan is set while the campaign is in the pool. Only the activity's own goroutine uses it.
	loan *cluster.Loan
	// changed is called when a step begins.
	changed func()
	story   *progress.Log

	mu       sync.Mutex
	steps    []*step
	progress check.Progress
	// heard is when the campaign last gave news.
	heard time.Time
	// budget is what is left of the fuzzing that may count against those who wait. urgent is its uploader's word.
	budget time.Duration
	urgent bool
	// lent says that it is in the pool, where worker has it, unless that is empty.
	lent   bool
	worker string
}

type step struct {
	stage check.Stage
	what  string
}

func newActivity(id digest.Digest, pkg source.Package, log zerolog.Logger, setup *watch.Setup) *activity {
	now := time.Now()
	return &activity{id: id, pkg: pkg, setup: setup, log: log, began: now, heard: now, story: progress.NewLog(log)}
}

// Begin implements [check.Watcher].
func (a *activity) Begin(stage check.Stage, what string) func() {
	s := &step{stage: stage, what: what}
	// Plain journalctl shows no field, so the message must say whose step it is.
	if !strings.Contains(what, " "+a.pkg.Name) {
		what = a.pkg.String() + ": " + what
	}
	a.story.Begin(stage, what)
	failpoint.Pass("step: " + what)
	a.hear(func() {
		a.steps = append(a.steps, s)
		if stage != check.Locating {
			a.progress = check.Progress{}
		}
	})
	a.changed()
	return func() {
		a.hear(func() { a.steps = slices.DeleteFunc(a.steps, func(other *step) bool { return other == s }) })
	}
}

// Progress implements [check.Watcher].
func (a *activity) Progress(p check.Progress) {
	a.story.Progress(p)
	a.hear(func() { a.progress = p })
}

// occupy says what the campaign has done with its slot for a while.
// One that grows a corpus gives way. A screen has none, and nor has one that no worker has taken.
func (a *activity) occupy(while time.Duration) (_ queue.Occupant, occupies bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	fuzzing := a.budget > 0 && len(a.steps) > 0 && !slices.ContainsFunc(a.steps, (*step).isUploaders)
	if fuzzing {
		a.budget -= while
	}
	occupies = a.id != growing && !a.ticket.Screen && (!a.lent || a.worker != "")
	return queue.Occupant{Source: a.pkg.Name, Fuzzing: fuzzing, Urgent: a.urgent}, occupies
}

// isUploaders reports whether the package decides how long a step takes.
func (s *step) isUploaders() bool {
	return s.stage == check.Building || s.stage == check.Fetching
}

// halt stops the campaign.
func (a *activity) halt(cause error) {
	a.stopped.Store(true)
	a.stop(cause)
}

func (a *activity) lend(worker string) {
	a.hear(func() { a.lent, a.worker, a.progress = true, worker, check.Progress{} })
}

func (a *activity) hear(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	a.heard = time.Now()
}

// stalled reports whether the campaign has been silent for longer than the step
// that it is in can be, so that its own deadlines must have failed.
func (a *activity) stalled(now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	allowed := slack + a.progress.Duration // The judge may take as long again as the fuzzer did.
	if slices.ContainsFunc(a.steps, (*step).isUploaders) {
		allowed += a.setup.Build.Timeout
	}
	return now.Sub(a.heard) > allowed && (!a.lent || a.worker != "")
}

func (a *activity) status() overview.Campaign {
	a.mu.Lock()
	defer a.mu.Unlock()
	c := overview.Campaign{
		Source: a.pkg.Name, Version: a.pkg.Version, Began: a.began, Stage: string(check.Building), Worker: a.worker,
		Depth: overview.DepthOf(a.ticket.Screen),
	}
	if a.lent && a.worker == "" {
		c.Stage, c.Step = overview.Offered, "waiting for a worker"
	}
	if a.id != growing {
		c.Job = a.id
	}
	if len(a.steps) > 0 {
		last := a.steps[len(a.steps)-1]
		c.Stage, c.Step = string(last.stage), last.what
	}
	if p := a.progress; p.Duration > 0 {
		c.Share = min(1, p.Elapsed.Seconds()/p.Duration.Seconds())
		c.Figures = fmt.Sprintf("%s of %s, %s",
			p.Elapsed.Round(time.Second), p.Duration.Round(time.Second), progress.Figures(p))
	}
	return c
}

// rename says which package a growing run has chosen, before its first step.
func (a *activity) rename(pkg source.Package, log zerolog.Logger) {
	a.hear(func() { a.pkg, a.log, a.story = pkg, log, progress.NewLog(log) })
}
