package daemon

import (
	"context"
	"sync"
	"time"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/notify"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// changed follows each change to the database that may bear on the gate or the outbox.
func (d *Daemon) changed() {
	signal(d.gateNews)
	signal(d.outboxNews)
}

// attend keeps the gate and the outbox, each at its own pace, so that a slow mail
// server opens or shuts nothing late. The function that it returns ends that.
func (d *Daemon) attend(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var chores sync.WaitGroup
	chores.Go(func() { d.countWaits(ctx) })
	chores.Go(func() { repeat(ctx, d.gateNews, d.tendGate) })
	chores.Go(func() { repeat(ctx, d.outboxNews, func() time.Time { return d.deliver(ctx) }) })
	return func() {
		cancel()
		chores.Wait()
	}
}

// repeat does a chore now, at each piece of news, at the time that the chore
// returns, and at least once a minute, until ctx ends. However fast news comes,
// the chore takes no more than a fifth of the time.
func repeat(ctx context.Context, news <-chan struct{}, chore func() (next time.Time)) {
	for ctx.Err() == nil {
		began := time.Now()
		next := gate.Earlier(chore(), began.Add(time.Minute))
		select {
		case <-ctx.Done():
		case <-time.After(min(4*time.Since(began), heartbeat)):
		}
		select {
		case <-ctx.Done():
		case <-news:
		case <-time.After(time.Until(next)):
		}
	}
}

// countWaits adds to each candidate's wait until ctx ends. It goes by the monotonic clock and by short steps, so
// neither a change of the date nor the time in which the daemon did not run can count.
func (d *Daemon) countWaits(ctx context.Context) {
	const stepsInAWait, shortest = 20, 250 * time.Millisecond
	for {
		setup := d.setup.Load()
		step := min(max(setup.Gate.MaxWait/stepsInAWait, shortest), time.Minute)
		select {
		case <-ctx.Done():
			return
		case <-time.After(step):
		}
		load, over := d.load(setup, step), false
		d.Complain("count the waits", d.reader.Store.Charge(func(c review.Candidate, jobs []queue.Entry) time.Duration {
			if c.Waited() >= setup.Gate.MaxWait {
				return 0
			}
			charge := load.Charge(c.Source, jobs, step)
			over = over || c.Waited()+charge >= setup.Gate.MaxWait
			return charge
		}))
		if over {
			d.changed()
		}
	}
}

// load says what the campaigns have been doing for the last step.
func (d *Daemon) load(setup *watch.Setup, step time.Duration) queue.Load {
	load := queue.Load{Slots: d.capacity(setup)}
	for _, a := range d.activities() {
		if occupant, occupies := a.occupy(step); occupies {
			load.Campaigns = append(load.Campaigns, occupant)
		}
	}
	return load
}

func (d *Daemon) tendGate() (next time.Time) {
	round, err := d.Desk().Tend()
	d.tended.Store(&err)
	d.Complain("keep the gate", err)
	d.metrics.gated(round.Held, err)
	for _, c := range round.Overdue {
		journal.Overdue.In(d.logger()).Str(journal.Source, c.Source).Str(journal.Version, c.Version).
			Msgf("%s %s: %s", c.Source, c.Version, c.Text)
	}
	signal(d.outboxNews)
	return round.Next
}

// GateFault implements [web.Daemon].
func (d *Daemon) GateFault() error {
	if fault := d.tended.Load(); fault != nil {
		return *fault
	}
	return nil
}

func (d *Daemon) newCourier() *notify.Courier {
	return &notify.Courier{Store: d.reader.Store, Sent: func(channel string, n review.Notice) {
		journal.Notified.In(d.logger()).Str(journal.Source, n.Source).Str(journal.Version, n.Version).Str(journal.Report, n.Report).
			Msg(report.OneLine(n.Source + " " + n.Version + ": the team was told by " + channel))
	}}
}

func (d *Daemon) deliver(ctx context.Context) (next time.Time) {
	round, err := d.courier.Deliver(ctx, d.setup.Load().Config, d.Site(), time.Now())
	d.Complain("tell the team", err)
	d.metrics.notices.Set(float64(round.Left))
	return round.Next
}
