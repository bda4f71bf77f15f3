package daemon

import (
	"context"
	"runtime/debug"

	"lilygate/internal/campaign"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
)

// runner runs campaigns, on this machine or in the pool.
type runner interface {
	// room is how many may run at once.
	room(setup *watch.Setup) queue.Room
	// run has no result if it has an error.
	run(ctx context.Context, a *activity, j job.Job, priority queue.Priority) (campaign.Result, error)
}

// local is the runner that has no workers.
type local struct {
	*instance
}

func (local) room(setup *watch.Setup) queue.Room {
	return setup.Room
}

func (l local) run(ctx context.Context, a *activity, j job.Job, _ queue.Priority) (campaign.Result, error) {
	order, err := orderFor(l.reader, a, j)
	if err != nil {
		return campaign.Result{}, err
	}
	defer debug.FreeOSMemory()
	workshop, err := l.reader.Workshop(ctx, l.reader.Archive, a.setup.Config)
	if err != nil {
		return campaign.Result{}, err
	}
	defer func() { l.Complain("clear away a campaign's files", workshop.Sandbox.Close()) }()
	return campaign.Fulfil(ctx, workshop, order, a)
}

func orderFor(reader *vet.Reader, a *activity, j job.Job) (job.Order, error) {
	order, err := reader.Order(j, a.setup.Build)
	order.Grow = a.id == growing
	return order, err
}
