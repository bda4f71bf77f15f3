package daemon

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"lilygate/internal/campaign/prepare"
	"lilygate/internal/debian/archive"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/watch"
)

// prefetchers is how many polls' sources are fetched at once.
const prefetchers = 4

// prefetcher gets the sources of fresh uploads, since the next upload takes them off the mirror.
type prefetcher struct {
	archive *archive.Client
	slots   *semaphore.Weighted
	fetches sync.WaitGroup
}

// start leaves a failure to show again when the job's turn comes.
func (p *prefetcher) start(ctx context.Context, r *watch.Round, via watch.Route, added []queue.Entry) {
	incoming, err := r.Snapshot(ctx, via.Incoming)
	added = slices.DeleteFunc(added, func(e queue.Entry) bool { return e.Priority == queue.Backlog || e.IsScreen() })
	if err != nil || via.Uploads != queue.All || len(added) == 0 {
		return
	}
	p.fetches.Go(func() {
		if p.slots.Acquire(ctx, 1) != nil {
			return
		}
		defer p.slots.Release(1)
		for _, e := range added {
			_ = prepare.Fetch(ctx, p.archive, job.Release{Package: e.New.Package, Suite: incoming})
		}
	})
}
