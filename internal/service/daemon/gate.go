package daemon

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/control"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// gatekeeper keeps the gate's files in step with the database, and takes people's decisions.
type gatekeeper struct {
	*instance
	poller   *watch.Poller
	archives *watch.Timetable
	tended   atomic.Pointer[error]
}

// Desk implements [web.Daemon].
func (g *gatekeeper) Desk() gatefiles.Desk {
	return gatefiles.Desk{State: g.reader.State, Config: g.setup().Config}
}

func (g *gatekeeper) tend() (next time.Time) {
	round, err := g.Desk().Tend()
	g.tended.Store(&err)
	g.Complain("keep the gate", err)
	g.metrics.gated(round.Held, err)
	if len(round.Overdue) > maxAlike {
		journal.Overdue.In(g.logger()).Msgf("%s have waited too long for their campaigns, and pass on their screens; lilygate gate lists them",
			report.Counted(len(round.Overdue), "release"))
		round.Overdue = nil
	}
	for _, c := range round.Overdue {
		journal.Overdue.In(g.logAbout(c.Source, c.Version)).Msgf("%s %s: %s", c.Source, c.Version, c.Text)
	}
	g.bells.outbox.ring()
	g.bells.export.ring()
	return round.Next
}

// GateFault implements [web.Daemon].
func (g *gatekeeper) GateFault() error {
	if fault := g.tended.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Record implements [web.Daemon].
func (g *gatekeeper) Record(who review.Person, request review.Request) (gate.Receipt, error) {
	receipt, err := g.Desk().Decide(who, request)
	decision := receipt.Decision
	if decision.Action == "" || decision.Repeated {
		return receipt, err
	}
	journal.Decided.In(g.logAbout(decision.Source, decision.Version)).Str(journal.Report, decision.Report).
		Str(journal.Caller, report.OneLine(who.Name)).Str(journal.Decision, string(decision.Action)).
		Msg(report.OneLine(decision.Sentence()))
	if decision.Action == review.Reject {
		g.bells.rejected.ring()
	}
	g.archives.Hasten(decision.Source) // What may serve as OLD has changed.
	g.bells.changed()
	g.bells.dispatch.ring()
	return receipt, err
}

// Decide implements [control.Service].
func (g *gatekeeper) Decide(_ context.Context, caller control.Caller, request review.Request) (gate.Receipt, error) {
	return g.Record(caller.Person(), request)
}

// Gate implements [control.Service]. An archive's tools learn what the public files say, and no more.
func (g *gatekeeper) Gate(_ context.Context, caller control.Caller, upload control.Upload) ([]gate.Ruling, error) {
	if caller.Role < control.Operator && upload.Source == "" {
		return nil, control.Refuse("only an operator may list the gate; name a release as SOURCE=VERSION")
	}
	rulings, err := g.Desk().Ask(upload.Source, upload.Version)
	if caller.Role < control.Operator {
		for i, r := range rulings {
			rulings[i] = r.Public()
		}
	}
	return rulings, err
}

// Poll implements [control.Service].
func (g *gatekeeper) Poll(ctx context.Context, _ control.Caller, _ struct{}) (struct{}, error) {
	err := g.poller.Current(ctx, g.setup())
	g.archives.HastenAll() // That queues what was found.
	g.tend()
	return struct{}{}, errors.Join(err, g.GateFault())
}
