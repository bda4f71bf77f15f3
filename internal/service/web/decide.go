package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strconv"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/page"
)

// aim completes a request from the route, which has the last word on what is decided.
func (v *visit) aim(request review.Request) (gate.Receipt, error) {
	request.Report, request.Source, request.Action = v.r.PathValue("id"), v.source(), review.Action(v.r.PathValue("action"))
	switch {
	case request.Report == "":
		request.Action = review.Expedite
	case request.Action == review.Expedite:
		return gate.Receipt{}, review.Unknown.Refuse("a release is expedited on its package's page, not a report's")
	}
	return v.Record(v.who.Person(), request)
}

func (v *visit) decide() (gate.Receipt, error) {
	var request review.Request
	decoder := json.NewDecoder(v.r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil && !errors.Is(err, io.EOF) {
		return gate.Receipt{}, review.Invalid.Refuse(`the body is unreadable (%.200v); send JSON such as {"reason": "..."}, of at most %d KiB, within %.0f seconds`,
			err, maxRequest>>10, readTimeout.Seconds())
	}
	return v.aim(request)
}

// submit decides as a form says. If that is refused, it returns what was typed.
func (v *visit) submit() (page.Draft, error) {
	request := review.Request{Reason: v.r.PostFormValue("reason"), Version: v.r.PostFormValue("version")}
	if review.Action(v.r.PathValue("action")) == review.Waive {
		request.Finding, _ = strconv.Atoi(v.r.PostFormValue("finding"))
		request.Expires = v.r.PostFormValue("expires")
	}
	if revision, err := strconv.Atoi(v.r.PostFormValue("revision")); err == nil {
		request.Revision = &revision
	}
	if _, err := v.aim(request); err != nil {
		return page.Draft{Reason: request.Reason, Problem: err.Error()}, err
	}
	return page.Draft{}, nil
}

func (v *visit) decideForm() error {
	draft, refusal := v.submit()
	r, err := v.report()
	switch {
	case err != nil:
		return cmp.Or(refusal, err)
	case refusal == nil:
		return v.goTo("/reports/" + r.ID)
	}
	r.Draft = draft
	return v.show(statusOf(refusal), r)
}

func (v *visit) expediteForm() error {
	draft, refusal := v.submit()
	p, err := v.dossier()
	switch {
	case err != nil:
		return cmp.Or(refusal, err)
	case refusal == nil:
		return v.goTo("/packages/" + url.PathEscape(p.Source))
	}
	p.Draft = draft
	return v.show(statusOf(refusal), p)
}
