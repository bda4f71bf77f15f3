package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"lilygate/internal/debian/source"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/control"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/journal"
	"lilygate/internal/state/store"
)

// queueCommands answers the commands that list and change jobs.
type queueCommands struct {
	*instance
	jobs *jobs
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
func (q *queueCommands) Cancel(_ context.Context, caller control.Caller, name string) ([]overview.Job, error) {
	found, err := q.find(name)
	if err != nil {
		return nil, err
	}
	var cancelled []queue.Entry
	for _, e := range found {
		e, err := q.jobs.cancel(e.ID)
		if errors.Is(err, errWithdrawn) {
			continue
		} else if err != nil {
			return nil, err
		}
		logCommand(q.logger(), caller, e.Source(), "cancel")
		q.jobs.turns.withdraw(e, "cancelled by "+caller.Name)
		cancelled = append(cancelled, e)
	}
	if len(cancelled) == 0 {
		return nil, control.Refuse("%.80q is neither waiting nor running, so there is nothing to cancel", name)
	}
	return overview.Jobs(cancelled), nil
}

// Retry implements [control.Service]. Of a source's jobs, it takes the latest.
func (q *queueCommands) Retry(_ context.Context, caller control.Caller, name string) ([]overview.Job, error) {
	found, err := q.find(name)
	if err != nil {
		return nil, err
	}
	e := slices.MaxFunc(found, func(a, b queue.Entry) int {
		return cmp.Or(source.Compare(a.New.Package.Version, b.New.Package.Version), a.Enqueued.Compare(b.Enqueued))
	})
	logCommand(q.logger(), caller, e.Source(), "retry")
	restarted, err := q.jobs.restart(e, caller.Name)
	return overview.Jobs(restarted), err
}

func (q *queueCommands) find(name string) ([]queue.Entry, error) {
	found, err := q.reader.Store.FindJobs(strings.ToLower(name))
	if errors.Is(err, store.ErrNotFound) {
		err = control.Refuse("%v", err)
	}
	return found, err
}

func logCommand(log zerolog.Logger, caller control.Caller, source, command string) {
	journal.Commanded.In(log).Str(journal.Source, source).Str(journal.Caller, caller.Name).
		Msgf("%s: %s asks to %s", source, caller.Name, command)
}
