// Package fuzz owns AFL++: running it on an instrumented program, and reducing
// what it keeps to a corpus.
//
// The fuzzer comes from a trusted image and runs outside the jail, so the
// target can neither replace it nor write to its queue. What it reports only
// ever proposes inputs; no verdict rests on the instrumented build.
package fuzz

import (
	"context"
	"errors"
	"time"

	"lilygate/internal/sandbox"
	"lilygate/internal/trace"
)

// Target is an instrumented program with the fuzzer that matches it.
type Target struct {
	Program trace.Program
	// Tools is a trusted image with the AFL++ that compiled the program.
	Tools []sandbox.Layer
}

// Plan says how to fuzz.
type Plan struct {
	Seeds [][]byte
	// Dictionary is in AFL++'s syntax.
	Dictionary []byte
	// Duration counts from when the fuzzer has tried its seeds.
	Duration time.Duration
	Cores    int
}

// Update is news from a running fuzzer.
type Update struct {
	// Inputs are those that it kept since the last update, crashes and hangs included.
	Inputs [][]byte
	Stats  Stats
	// Last marks the update that follows the fuzzer's end.
	Last bool
}

// Stats sums up all instances.
type Stats struct {
	Elapsed time.Duration
	Execs   int64
	// Edges is the coverage of the instance that has the most.
	Edges int
}

const (
	// startLimit is how long AFL++ may take over its seeds.
	startLimit = 10 * time.Minute
	// execLimit is when one execution counts as a hang.
	execLimit = 250 * time.Millisecond
	// memoryPerCore leaves room for a target that fills its address space.
	memoryPerCore    = 3 << 30
	processesPerCore = 256
)

// order is the first request; any later one stops the fuzzer early.
type order struct {
	Program trace.Program
	Plan    Plan
}

func (t Target) spec(cores int, duration time.Duration) sandbox.Spec {
	return sandbox.Spec{Root: t.Program.Root, Tools: t.Tools, Limits: sandbox.Limits{
		Time:      2*startLimit + duration,
		Memory:    int64(cores+1) * memoryPerCore,
		Processes: (cores + 1) * processesPerCore,
	}}
}

// Run fuzzes until the plan's time is up or stop is closed, and passes on each
// update. A fuzzer that dies or runs nothing is an error.
func Run(ctx context.Context, host *sandbox.Host, target Target, plan Plan, stop <-chan struct{}, each func(Update)) (stats Stats, err error) {
	session, err := fuzzAgent.Start(ctx, host, target.spec(plan.Cores, plan.Duration))
	if err != nil {
		return Stats{}, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if err := session.Send(order{Program: target.Program, Plan: plan}); err != nil {
		return Stats{}, err
	}
	for {
		update, err := session.Receive()
		if err != nil {
			return stats, err
		}
		stats = update.Stats
		each(update)
		if update.Last {
			return stats, nil
		}
		select {
		case <-stop:
			stop = nil
			if err := session.Send(order{}); err != nil {
				return stats, err
			}
		default:
		}
	}
}
