package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strconv"

	"lilygate/internal/digest"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/page"
)

// aim completes a request from the route, which has the last word on what is decided.
func (v *visit) aim(request review.Request) (gate.Receipt, error) {
	id := v.r.PathValue("id")
	request.Source, request.Action = v.source(), review.Action(v.r.PathValue("action"))
	switch {
	case id != "" && request.Action == review.Expedite:
		return gate.Receipt{}, review.Unknown.Refuse("a release is expedited on its package's page, not a report's")
	case id != "":
		request.Report = id
	case request.Action == review.Withdraw:
		if r, _, err := v.desk.Store.Report(request.Report); err != nil || r.Source != request.Source {
			return gate.Receipt{}, cmp.Or(err, review.Unknown.Refuse("%.80s has no report %.40q", request.Source, request.Report))
		}
	case request.Action != review.Expedite:
		return gate.Receipt{}, review.Unknown.Refuse("only expedite and withdraw apply to a package; the others apply to a report")
	}
	return v.Record(v.who.Person(), request)
}

func (v *visit) decode(into any) error {
	decoder := json.NewDecoder(v.r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return review.Invalid.Refuse(`the body is unreadable (%.200v); send JSON such as {"reason": "..."}, of at most %d KiB, within %.0f seconds`,
			err, maxRequest>>10, readTimeout.Seconds())
	}
	return nil
}

func (v *visit) decide() (gate.Receipt, error) {
	var request review.Request
	if err := v.decode(&request); err != nil {
		return gate.Receipt{}, err
	}
	return v.aim(request)
}

// submit decides as a form says. That has the fields of several decisions, and each takes only its own.
func (v *visit) submit() error {
	form := v.r.PostForm
	request := review.Request{Reason: form.Get("reason"), Version: form.Get("version"), Release: digest.Digest(form.Get("release")), Report: form.Get("report")}
	switch review.Action(v.r.PathValue("action")) {
	case review.Waive:
		request.Finding, request.Function = page.ParseChoice(form.Get("finding"))
		request.Expires = form.Get("expires")
	case review.Withdraw:
		request.Finding, request.Function = page.ParseChoice(form.Get("waiver"))
	case review.Accept:
		request.Also = form["also"]
	}
	if revision, err := strconv.Atoi(form.Get("revision")); err == nil {
		request.Revision = &revision
	}
	_, err := v.aim(request)
	return err
}

func (v *visit) reportForm() error {
	refusal := v.submit()
	r, err := v.liveReport()
	switch {
	case err != nil:
		return cmp.Or(refusal, err)
	case refusal == nil:
		return v.goTo("/reports/" + r.ID)
	}
	r.Draft = v.typed(refusal.Error())
	return v.show(statusOf(refusal), r)
}

func (v *visit) packageForm() error {
	refusal := v.submit()
	p, err := v.dossier()
	switch {
	case err != nil:
		return cmp.Or(refusal, err)
	case refusal == nil:
		return v.goTo("/packages/" + url.PathEscape(p.Source))
	}
	p.Draft = v.typed(refusal.Error())
	return v.show(statusOf(refusal), p)
}
