package daemon

import (
	"context"
	"time"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/service/control"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/state/journal"
)

// Desk implements [web.Daemon].
func (d *Daemon) Desk() gatefiles.Desk {
	return gatefiles.Desk{State: d.reader.State, Config: d.setup.Load().Config}
}

// Record implements [web.Daemon].
func (d *Daemon) Record(who review.Person, request review.Request) (gate.Receipt, error) {
	receipt, err := d.Desk().Decide(who, request)
	decision := receipt.Decision
	if decision.Action == "" {
		return receipt, err
	}
	journal.Decided.In(d.logger()).Str(journal.Source, decision.Source).Str(journal.Version, decision.Version).Str(journal.Report, decision.Report).
		Str(journal.Caller, report.OneLine(who.Name)).Str(journal.Decision, string(decision.Action)).Msg(report.OneLine(decision.Sentence()))
	if decision.Action == review.Reject {
		signal(d.untidy)
	}
	d.archives.Hasten(decision.Source) // What may serve as OLD has changed.
	d.changed()
	d.wake()
	return receipt, err
}

// Decide implements [control.Service].
func (d *Daemon) Decide(_ context.Context, caller control.Caller, request review.Request) (gate.Receipt, error) {
	return d.Record(caller.Person(), request)
}

// Gate implements [control.Service]. An archive's tools learn what the public files say, and no more.
func (d *Daemon) Gate(_ context.Context, caller control.Caller, upload control.Upload) ([]gate.Ruling, error) {
	if caller.Role < control.Operator && upload.Source == "" {
		return nil, control.Refuse("only an operator may list the gate; name a release as SOURCE=VERSION")
	}
	rulings, err := d.Desk().Ask(upload.Source, upload.Version)
	if caller.Role < control.Operator {
		for i, r := range rulings {
			rulings[i] = r.Public()
		}
	}
	return rulings, err
}

func (d *Daemon) keys() auth.Keys {
	return auth.Keys{Store: d.reader.Store}
}

// Grant implements [control.Service].
func (d *Daemon) Grant(_ context.Context, caller control.Caller, order auth.Order) (auth.Grant, error) {
	site := d.Site()
	if site == "" {
		return auth.Grant{}, control.Refuse(`no review pages are served; set listen = "127.0.0.1:8420" under [review], and restart the daemon`)
	}
	grant, err := d.keys().Grant(caller.Name, order, time.Now())
	if err != nil {
		return auth.Grant{}, err
	}
	if grant.Use == review.Link {
		grant.URL = site + "/login/link/" + grant.Secret
	}
	d.Audit(caller.Name, "made a "+string(grant.Role)+"'s "+string(grant.Use)+" for "+grant.Name)
	return grant, nil
}

// Credentials implements [control.Service].
func (d *Daemon) Credentials(context.Context, control.Caller, struct{}) ([]review.Credential, error) {
	return d.keys().List(time.Now())
}

// Revoke implements [control.Service].
func (d *Daemon) Revoke(_ context.Context, caller control.Caller, name string) (int, error) {
	count, err := d.keys().Revoke(name)
	if err == nil {
		d.Audit(caller.Name, "revoked the tokens and sessions of "+name)
	}
	return count, err
}

// Audit implements [web.Daemon].
func (d *Daemon) Audit(who, what string) {
	journal.Access.In(d.logger()).Str(journal.Caller, report.OneLine(who)).Msg(report.OneLine(who + " " + what))
}

// Site implements [web.Daemon].
func (d *Daemon) Site() string {
	return d.setup.Load().Review.Site(d.reviewAddress)
}
