package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"lilygate/internal/run/sandbox"
)

// Run fuzzes until the plan's time is up or a reply says to stop, and passes on
// each update. A fuzzer that dies or runs nothing is an error.
func Run(ctx context.Context, host *sandbox.Host, target Target, plan Plan, each func(Update) Reply) (Stats, error) {
	spec := target.spec(plan.Cores, plan.Duration)
	if target.LibFuzzer == nil {
		return converse(ctx, host, fuzzAgent, spec, order{Program: target.Program, Plan: plan}, each)
	}
	var (
		shared    = &exchange{each: each}
		beside    Stats
		besideErr error
		running   sync.WaitGroup
	)
	running.Go(func() {
		beside, besideErr = converse(ctx, host, libFuzzerAgent, sandbox.Spec{Root: target.LibFuzzer.Root, Limits: spec.Limits},
			order{Program: *target.LibFuzzer, Plan: plan}, shared.fromLibFuzzer)
		if besideErr != nil {
			besideErr = fmt.Errorf("libFuzzer: %w", besideErr)
		}
	})
	rest := plan
	rest.Cores = max(1, plan.Cores-1)
	stats, err := converse(ctx, host, fuzzAgent, spec, order{Program: target.Program, Plan: rest}, shared.fromAFL)
	shared.end()
	running.Wait()
	stats.Execs, stats.LibFuzzerExecs = stats.Execs+beside.Execs, beside.Execs
	return stats, cmp.Or(err, besideErr)
}

func converse(ctx context.Context, host *sandbox.Host, agent sandbox.Agent[order, Update], spec sandbox.Spec, first order, each func(Update) Reply) (stats Stats, err error) {
	session, err := agent.Start(ctx, host, spec)
	if err != nil {
		return Stats{}, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if err := session.Send(first); err != nil {
		return Stats{}, err
	}
	for stopped := false; ; {
		update, err := session.Receive()
		if err != nil {
			return stats, err
		}
		stats = update.Stats
		reply := each(update)
		if update.Last {
			return stats, nil
		}
		if !stopped && (reply.Stop || len(reply.Inputs) > 0) {
			if err := session.Send(order{Reply: reply}); err != nil {
				return stats, err
			}
			stopped = reply.Stop
		}
	}
}

// replies passes on what the host sends, for as long as the sandbox lives. It
// never leaves the host waiting, which may be what the agent is waiting for.
func replies(link *sandbox.Link[order, Update]) <-chan Reply {
	latest := make(chan Reply, 1)
	go func() {
		for stop := false; !stop; {
			o, err := link.Receive()
			stop = o.Reply.Stop || err != nil
			var unread Reply
			select {
			case unread = <-latest:
			default:
			}
			latest <- Reply{Inputs: append(unread.Inputs, o.Reply.Inputs...), Stop: stop}
		}
	}()
	return latest
}

// exchange makes one corpus of two fuzzers', and one stream of their updates.
// AFL++ keeps the time.
type exchange struct {
	mu           sync.Mutex
	each         func(Update) Reply
	stats        Stats
	toAFL, toLib [][]byte
	ended        bool
}

func (e *exchange) fromAFL(update Update) Reply {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stats = update.Stats
	return e.pass(update.Inputs, &e.toAFL, &e.toLib)
}

func (e *exchange) fromLibFuzzer(update Update) Reply {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.pass(update.Inputs, &e.toLib, &e.toAFL)
}

func (e *exchange) pass(found [][]byte, own, other *[][]byte) Reply {
	reply := e.each(Update{Inputs: found, Stats: e.stats})
	*other = append(append(*other, found...), reply.Inputs...)
	reply.Inputs, reply.Stop, *own = append(*own, reply.Inputs...), reply.Stop || e.ended, nil
	return reply
}

func (e *exchange) end() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ended = true
}
