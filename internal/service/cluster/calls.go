package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"lilygate/internal/show/overview"
	"lilygate/internal/state/config"
)

// answerCalls serves the workers until ctx ends. A call that there is no room for is dropped, and comes again.
func (p *Pool) answerCalls(ctx context.Context) {
	calls := make(chan *nats.Msg, maxCalls)
	subscription, err := p.link.conn.ChanSubscribe(callsPrefix+"*.*", calls)
	if err != nil {
		p.setFault(err)
		return
	}
	var answering errgroup.Group
	answering.SetLimit(maxCalls)
	for {
		select {
		case <-ctx.Done():
			_, _ = subscription.Unsubscribe(), answering.Wait() // Neither has more to say.
			return
		case call := <-calls:
			answering.TryGo(func() error {
				p.answer(ctx, call)
				return nil
			})
		}
	}
}

func (p *Pool) answer(ctx context.Context, call *nats.Msg) {
	from, verb, _ := strings.Cut(strings.TrimPrefix(call.Subject, callsPrefix), ".")
	// A worker could otherwise have the daemon publish where it may not itself.
	if !strings.HasPrefix(call.Reply, inboxPrefix+from+".") {
		return
	}
	content, err := p.hear(ctx, handle(from), verb, call)
	reply := p.link.message(call.Reply, content)
	if err != nil {
		reply.Header.Set(refusalHeader, words(err.Error()))
	}
	_ = p.link.conn.PublishMsg(reply) // The worker asks again.
}

func (p *Pool) hear(ctx context.Context, from handle, verb string, call *nats.Msg) (any, error) {
	version := words(fmt.Sprintf("%.80s", call.Header.Get(versionHeader)))
	if theirs := call.Header.Get(protocolHeader); theirs != Protocol {
		err := fmt.Errorf("its lilygate %s speaks protocol %.20q, and the daemon's %s speaks %q; install the same release on both", version, theirs, p.Version, Protocol)
		p.note(process{worker: from}, overview.Worker{Name: words(string(from)), Version: version, State: overview.Refused, Fault: err.Error()})
		return nil, err
	}
	switch verb {
	case beatVerb:
		return decoded(call, func(b beat) (beatReply, error) { return p.hearBeat(from, version, b) })
	case takeVerb:
		return decoded(call, func(c claim) (claimReply, error) { return p.hearClaim(ctx, from, c) })
	case errandVerb:
		return decoded(call, func(e errand) (errandReply, error) { return p.hearErrand(ctx, from, e), nil })
	default:
		return nil, fmt.Errorf("there is no call %.20q", verb)
	}
}

func decoded[Call, Reply any](call *nats.Msg, hear func(Call) (Reply, error)) (any, error) {
	var content Call
	if err := callBounds.decode(call.Data, &content); err != nil {
		return nil, fmt.Errorf("its call is malformed: %w", err)
	}
	return hear(content)
}

func checkName(name string, from handle) error {
	if !config.WorkerName.MatchString(name) || handleOf(name) != from {
		return fmt.Errorf("the name %.80q is not that of its credential", name)
	}
	return nil
}

func (p *Pool) hearBeat(from handle, version string, b beat) (beatReply, error) {
	if err := checkName(b.Name, from); err != nil {
		return beatReply{}, err
	}
	who, w := process{from, words(b.Process)}, overview.Worker{Name: b.Name, Version: version, Architecture: words(b.Architecture), State: b.State}
	switch {
	case b.Slots < 1 || b.Slots > maxSlots || b.Screens < 0 || b.Screens > config.MaxScreens || len(b.Jobs) > b.Slots+b.Screens:
		w.State, w.Fault = overview.Refused, fmt.Sprintf("a worker may run from 1 to %d campaigns at once; raise [campaign] cores", maxSlots)
	case !slices.Contains([]overview.WorkerState{overview.Ready, overview.Resting, overview.Draining}, b.State):
		w.State, w.Fault = overview.Refused, "its state is unknown"
	case b.Architecture != p.Architecture:
		w.State, w.Fault = overview.Refused, fmt.Sprintf("it is on %s, and the daemon's jobs are for %s", w.Architecture, p.Architecture)
	default:
		w.Slots, w.Screens = b.Slots, b.Screens
		for _, n := range b.Jobs {
			if !n.Screen {
				w.Busy++
			}
		}
	}
	switch {
	case b.Leaving:
		p.dismiss(who, b.Name)
	case !p.note(who, w):
		return beatReply{}, fmt.Errorf("the pool has its limit of %d workers, or of %d with one name", maxWorkers, maxNamesakes)
	case w.Fault != "":
		return beatReply{}, errors.New(w.Fault)
	}
	reply := beatReply{Lease: p.Lease}
	for token, n := range b.Jobs {
		if l := p.loan(token); l == nil || !l.hear(from, n) {
			reply.Stop = append(reply.Stop, token)
		}
	}
	return reply, nil
}

func (p *Pool) hearClaim(ctx context.Context, from handle, c claim) (claimReply, error) {
	l := p.loan(c.Token)
	if err := checkName(c.Name, from); err != nil || l == nil {
		return claimReply{Gone: true}, err
	}
	return claimReply{Key: l.grant(ctx, c.Name)}, nil
}
