package daemon

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"lilygate/internal/policy/queue"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/journal"
)

// archivePolls queues what is new in archives.
type archivePolls struct {
	*instance
	jobs      *jobs
	timetable *watch.Timetable
	poller    *watch.Poller
	announced *announcements
	// warnings holds, by key, what is amiss with each route that has been polled. It is most often empty.
	warnings sync.Map
	// queued is told of the jobs that a poll has added.
	queued func(ctx context.Context, r *watch.Round, via watch.Route, added []queue.Entry)
}

// glance leaves its faults to the poll that follows, which meets them too.
func (p *archivePolls) glance(ctx context.Context, routes []watch.Route) {
	if !routes[0].FromUpstream {
		if record, err := p.reader.Store.Watch(routes[0].Key()); err == nil && record.IsNew() && record.Glanced == "" {
			journal.Step.In(p.logger()).Str(journal.Suite, routes[0].Incoming).
				Msgf("watch %s: reading its suites for the first time, which can take minutes", routes[0].Name())
		}
		_ = p.poller.Glance(ctx, p.setup(), routes)
	}
}

func (p *archivePolls) poll(ctx context.Context, routes []watch.Route) []error {
	r, pairings, errs := p.poller.Pair(ctx, p.setup(), routes)
	for i, via := range routes {
		if errs[i] == nil {
			p.warnOfUnknown(ctx, r, via)
			errs[i] = p.poller.Queue(p.logger().WithContext(ctx), r, via, pairings[i], func(batch []queue.Entry) error {
				p.announced.apply(batch)
				admission, err := p.jobs.enqueue(batch, via.Uploads)
				p.queued(ctx, r, via, admission.Added)
				return err
			})
		}
	}
	return errs
}

// warnOfUnknown tells of a name that is probably misspelt, and so protects nothing.
func (p *archivePolls) warnOfUnknown(ctx context.Context, r *watch.Round, via watch.Route) {
	was, isChecked := p.warnings.Load(via.Key())
	if isChecked && was == "" {
		return
	}
	unknown, _ := r.Unknown(ctx, via) // The poll has just read the same indexes.
	warning := watch.WarnOfUnknown(unknown)
	p.warnings.Store(via.Key(), warning)
	if warning != "" && !isChecked {
		journal.UnknownSource.In(p.logger()).Str(journal.Suite, via.Incoming).Msgf("watch %s: %s", via.Name(), warning)
	}
}

// status adds the warnings to the timetable's.
func (p *archivePolls) status() []overview.Watch {
	watches := p.timetable.Status()
	for _, via := range p.setup().Routes() {
		warning, isChecked := p.warnings.Load(via.Key())
		i := slices.IndexFunc(watches, func(w overview.Watch) bool { return w.Name == via.Name() })
		if isChecked && i >= 0 {
			watches[i].Warning = cmp.Or(watches[i].Warning, warning.(string))
		}
	}
	return watches
}
