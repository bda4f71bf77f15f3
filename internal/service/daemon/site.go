package daemon

import (
	"context"
	"time"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/service/control"
	"lilygate/internal/state/journal"
)

// site says where the review pages are, and who may use them.
type site struct {
	*instance
	// address is where the pages are served, once they are.
	address string
}

// Site implements [web.Daemon].
func (s *site) Site() string {
	return s.setup().Review.Site(s.address)
}

func (s *site) keys() auth.Keys {
	return auth.Keys{Store: s.reader.Store}
}

// Grant implements [control.Service].
func (s *site) Grant(_ context.Context, caller control.Caller, order auth.Order) (auth.Grant, error) {
	root := s.Site()
	if root == "" {
		return auth.Grant{}, control.Refuse(
			`no review pages are served; set listen = "127.0.0.1:8420" under [review], and restart the daemon`)
	}
	grant, err := s.keys().Grant(caller.Name, order, time.Now())
	if err != nil {
		return auth.Grant{}, err
	}
	if grant.Use == review.Link {
		grant.URL = root + "/login/link/" + grant.Secret
	}
	s.Audit(caller.Name, "made a "+string(grant.Role)+"'s "+string(grant.Use)+" for "+grant.Name)
	return grant, nil
}

// Credentials implements [control.Service].
func (s *site) Credentials(context.Context, control.Caller, struct{}) ([]review.Credential, error) {
	return s.keys().List(time.Now())
}

// Revoke implements [control.Service].
func (s *site) Revoke(_ context.Context, caller control.Caller, name string) (int, error) {
	count, err := s.keys().Revoke(name)
	if err == nil {
		s.Audit(caller.Name, "revoked the tokens and sessions of "+name)
	}
	return count, err
}

// Audit implements [web.Daemon].
func (s *site) Audit(who, what string) {
	journal.Access.In(s.logger()).Str(journal.Caller, report.OneLine(who)).Msg(report.OneLine(who + " " + what))
}
