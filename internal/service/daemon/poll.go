package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// polls looks at what is watched. Archives and upstreams have a timetable each, since only the former have
// deadlines that the watchdog can go by.
type polls struct {
	*instance
	archives  *archivePolls
	upstreams *upstreamPolls
}

func newPolls(in *instance, j *jobs) *polls {
	poller := &watch.Poller{Reader: in.reader, Changed: in.bells.changed, Escaped: func(n review.Notice) {
		logEscape(in.logger(), n)
		in.bells.changed()
	}}
	return &polls{
		instance: in,
		archives: &archivePolls{
			instance: in, jobs: j, timetable: watch.NewTimetable(), poller: poller,
			announced: &announcements{urgent: map[string]string{}},
			queued:    func(context.Context, *watch.Round, watch.Route, []queue.Entry) {},
		},
		upstreams: &upstreamPolls{instance: in, jobs: j, timetable: watch.NewTimetable(), turn: semaphore.NewWeighted(1)},
	}
}

// reset makes some routes the ones that are polled, and each of them due.
func (p *polls) reset(routes []watch.Route) {
	var archives, upstreams []watch.Route
	for _, via := range routes {
		if via.FromUpstream {
			upstreams = append(upstreams, via)
		} else {
			archives = append(archives, via)
		}
	}
	p.archives.timetable.Reset(archives)
	p.upstreams.timetable.Reset(upstreams)
}

// run polls on each watch's schedule, until ctx ends.
func (p *polls) run(ctx context.Context) {
	pause := func(failures int) time.Duration { return p.setup().Retry.After(failures) }
	chores := watch.Chores{Glance: p.archives.glance, Poll: p.poll, Pause: pause}
	var both sync.WaitGroup
	both.Go(func() { p.archives.timetable.Run(ctx, chores) })
	both.Go(func() { p.upstreams.timetable.Run(ctx, chores) })
	both.Wait()
}

// once polls every watch.
func (p *polls) once(ctx context.Context) error {
	lanes := watch.Lanes(p.setup().Routes())
	var glances sync.WaitGroup
	for _, routes := range lanes {
		glances.Go(func() { p.archives.glance(ctx, routes) })
	}
	glances.Wait()
	var errs []error
	for _, routes := range lanes {
		errs = append(errs, p.poll(ctx, routes)...)
	}
	return errors.Join(errs...)
}

// poll queues what is new on routes of one name, and logs what kept it from that.
func (p *polls) poll(ctx context.Context, routes []watch.Route) []error {
	var errs []error
	if routes[0].FromUpstream {
		errs = p.upstreams.poll(ctx, routes)
	} else {
		errs = p.archives.poll(ctx, routes)
	}
	for i, via := range routes {
		p.metrics.polled(via.Name(), errs[i])
		if errs[i] != nil && ctx.Err() == nil {
			journal.PollFailed.In(p.logger()).Str(journal.Suite, via.Incoming).
				Msgf("watch %s: %s", via.Name(), report.OneLine(errs[i].Error()))
		}
	}
	return errs
}
