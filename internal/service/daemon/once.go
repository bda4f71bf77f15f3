package daemon

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// Once polls every watch and runs what is due. Its error holds each suite or
// file that could not be read, verified or written; the other watches have gone on.
func (d *Daemon) Once(ctx context.Context) error {
	var postponed faults
	d.vetter.settler.postponed = postponed.add
	ctx, stopPool, err := d.servePool(ctx)
	if err != nil {
		return err
	}
	defer stopPool()
	if d.pool != nil {
		if err := d.pool.Reach(ctx); err != nil {
			return err
		}
	}
	// The archive's tools must be able to poll during a long pass.
	if stopServer, err := d.servers.listen(ctx, d.servers.bindControl); err != nil {
		d.Complain("take commands", err)
	} else {
		defer func() { d.Complain("stop listening", stopServer()) }()
	}
	stopAttending := d.attend(ctx)
	pollErr := d.polls.once(ctx)
	queueErr := d.dispatcher.drain(ctx)
	stopAttending()
	d.gate.tend()
	d.exporter.tend(ctx)
	d.outbox.deliver(ctx)
	if diskFull := d.bells.diskFull.hasRung(); ctx.Err() == nil && (diskFull || d.collector.isDue()) {
		d.collector.collect(ctx, diskFull)
	}
	if ctx.Err() != nil {
		return nil // It was asked to stop, and its jobs are back in the queue.
	}
	return errors.Join(pollErr, queueErr, errors.Join(postponed.all...), d.gate.GateFault())
}

// faults keeps errors for the end of a single pass, each once however often its job is tried.
type faults struct {
	mu  sync.Mutex
	all []error
}

func (f *faults) add(fault error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.ContainsFunc(f.all, func(known error) bool { return known.Error() == fault.Error() }) {
		f.all = append(f.all, fault)
	}
}
