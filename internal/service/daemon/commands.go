package daemon

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/control"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/journal"
)

// queueCommands answers the commands that list and change jobs.
type queueCommands struct {
	*instance
	jobs     *jobs
	reporter *reporter
}

// Queue implements [control.Service].
func (q *queueCommands) Queue(_ context.Context, _ control.Caller, limit int) ([]overview.Job, error) {
	if limit < 1 || limit > control.MaxPage {
		return nil, control.Refuse("the limit must be from 1 to %d", control.MaxPage)
	}
	page, err := q.reader.Store.Queue(limit)
	return overview.Jobs(page), err
}

// Cancel implements [control.Service].
func (q *queueCommands) Cancel(_ context.Context, caller control.Caller, which control.Selection) ([]overview.Job, error) {
	found, _, err := q.choose(which)
	if err != nil {
		return nil, err
	}
	cancelled, err := q.reader.Store.UpdateJobs(found, func(e *queue.Entry) bool {
		isPending := e.State.Pending()
		e.State = queue.Cancelled
		return isPending
	})
	if err != nil {
		return nil, err
	}
	if len(cancelled) == 0 {
		return nil, control.Refuse("%.80q is neither waiting nor running, so there is nothing to cancel", which.Name)
	}
	logCommand(q.logger(), caller, subject(cancelled), "cancel")
	q.jobs.turns.withdraw("cancelled by "+caller.Name, cancelled...)
	return overview.Jobs(cancelled), nil
}

// Retry implements [control.Service]. Many jobs keep their priorities, so that they overtake no new upload.
func (q *queueCommands) Retry(_ context.Context, caller control.Caller, which control.Selection) ([]overview.Job, error) {
	found, inBulk, err := q.choose(which)
	if err != nil {
		return nil, err
	}
	var restarted []queue.Entry
	if inBulk {
		now := time.Now().UTC()
		restarted, err = q.reader.Store.UpdateJobs(found, func(e *queue.Entry) bool {
			isDue := e.State == queue.Running || e.State == queue.Waiting && e.Faults == 0
			e.Rejoin(caller.Name, now)
			return !isDue
		})
		q.tell(journal.Queued, restarted, func(queue.Entry) string { return "queued again by " + caller.Name })
		q.bells.dispatch.ring()
	} else {
		for _, e := range latest(found) {
			if e, err = q.jobs.restart(e, caller.Name); err != nil {
				break
			}
			restarted = append(restarted, e)
		}
	}
	if len(restarted) == 0 {
		return nil, cmp.Or(err, control.Refuse("no such job of %.80q at the gate is postponed, cancelled or done", which.Name))
	}
	logCommand(q.logger(), caller, subject(restarted), "retry")
	return overview.Jobs(restarted), err
}

// latest returns the last screen and the last campaign of the highest version among a source's jobs.
func latest(entries []queue.Entry) (last []queue.Entry) {
	slices.SortStableFunc(entries, func(a, b queue.Entry) int {
		return cmp.Or(source.Compare(b.New.Package.Version, a.New.Package.Version), b.Enqueued.Compare(a.Enqueued))
	})
	for _, e := range entries {
		sameLane := func(other queue.Entry) bool { return other.IsScreen() == e.IsScreen() }
		if e.New.Package.Version == entries[0].New.Package.Version && !slices.ContainsFunc(last, sameLane) {
			last = append(last, e)
		}
	}
	return last
}

// Pause implements [control.Service]. What runs goes on to its end.
func (q *queueCommands) Pause(_ context.Context, caller control.Caller, paused bool) (overview.Status, error) {
	var pause *queue.Pause
	command := "resume"
	if paused {
		pause, command = &queue.Pause{By: caller.Name, Since: time.Now().UTC()}, "pause"
	}
	if err := q.reader.Store.PutPause(pause); err != nil {
		return overview.Status{}, err
	}
	journal.Commanded.In(q.logger()).Str(journal.Caller, caller.Name).Msgf("%s asks to %s the queue", caller.Name, command)
	q.bells.dispatch.ring()
	return q.reporter.Progress()
}

// subject names the source of some jobs, or says how many they are.
func subject(entries []queue.Entry) string {
	if slices.ContainsFunc(entries, func(e queue.Entry) bool { return e.Source() != entries[0].Source() }) {
		return report.Counted(len(entries), "job")
	}
	return entries[0].Source()
}

func logCommand(log zerolog.Logger, caller control.Caller, source, command string) {
	journal.Commanded.In(log).Str(journal.Source, source).Str(journal.Caller, caller.Name).
		Msgf("%s: %s asks to %s", source, caller.Name, command)
}
