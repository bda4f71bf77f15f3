package behavior

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"lilygate/internal/model/report"
	"lilygate/internal/run/fuzz"
)

// minDrain is the least time that the judge has, once the fuzzer has ended, for
// the inputs that still wait. It has as long as the fuzzer had, if that is more.
const minDrain = 3 * time.Minute

// fuzzing is the fuzzer's run on NEW, beside a judge.
type fuzzing struct {
	judge  *judge
	queue  *queue
	giveUp context.CancelCauseFunc
	// mayEndEarly lets it stop once the change is settled.
	mayEndEarly bool

	started bool
	stop    atomic.Bool
	running sync.WaitGroup
	overdue *time.Timer

	// These are for reading after the end.
	stats    fuzz.Stats
	timeline report.Timeline
	spared   time.Duration
	err      error
}

// start does nothing after the first time.
func (f *fuzzing) start(ctx context.Context) {
	if f.started {
		return
	}
	f.started = true
	j, t := f.judge, f.judge.target
	plan := t.plan(j.coverage.dictionary(), j.task.Job.Cores)
	plan.Duration, plan.Usual = plan.Duration+t.overtime(j.task), j.usualCalls()
	enough := settling{share: t.share}
	f.running.Go(func() {
		f.stats, f.err = fuzz.Run(ctx, j.task.Workshop.Sandbox, t.fuzzable, plan, func(update fuzz.Update) fuzz.Reply {
			f.queue.push(update.Inputs)
			progress, late := j.tally.progress(t.progress(update.Stats)), update.Stats.Elapsed >= t.share
			if late {
				progress.Duration = plan.Duration
			}
			f.timeline = f.timeline.Add(progress.Sample())
			j.task.Watcher.Progress(progress)
			if f.mayEndEarly && f.spared == 0 && enough.isOver(update.Stats.Elapsed, j.coverage.isSettled()) {
				f.spared = t.share - update.Stats.Elapsed
			}
			return fuzz.Reply{Inputs: f.queue.takeOffers(), Stop: f.stop.Load() || f.spared > 0 || late && !j.coverage.deservesOvertime()}
		})
		f.queue.endFuzzing()
		drain := max(minDrain, t.share)
		f.overdue = time.AfterFunc(drain, func() {
			f.giveUp(fmt.Errorf("the fuzzer kept more inputs than could be traced in a further %s", drain))
		})
	})
}

func (f *fuzzing) end() {
	f.stop.Store(true)
	f.running.Wait()
	if f.overdue != nil {
		f.overdue.Stop()
	}
}
