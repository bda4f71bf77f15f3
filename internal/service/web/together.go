package web

import (
	"fmt"
	"net/http"
	"slices"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/page"
)

// maxTogether is how many reports one request decides.
const maxTogether = review.DefaultLimit

func checkCount(count int) error {
	if count == 0 || count > maxTogether {
		return review.Invalid.Refuse("choose from 1 to %d reports to decide together", maxTogether)
	}
	return nil
}

// together loads the reports that some tickets name.
func (v *visit) together(tickets []string) (shown page.Together, _ error) {
	if err := checkCount(len(tickets)); err != nil {
		return shown, err
	}
	for _, ticket := range tickets {
		r, err := v.reportOf(page.ParseTicket(ticket).Report)
		if err != nil {
			return shown, err
		}
		if !slices.ContainsFunc(shown.Reports, func(other page.Report) bool { return other.ID == r.ID }) {
			shown.Reports = append(shown.Reports, r)
		}
	}
	return shown, nil
}

func (v *visit) togetherPage() error {
	given, draft := v.r.URL.Query(), v.resumeDraft()
	tickets := slices.Concat(given["report"], draft.Form["shown"])
	if likeness := given.Get("like"); likeness != "" {
		alike, err := v.desk.Store.List(review.Query{Status: review.Open, ByRelease: true, Search: "like:" + likeness, Limit: maxTogether})
		if err != nil {
			return err
		}
		if len(alike.Reports) == 0 {
			return review.Unknown.Refuse("no report like that needs a decision any more")
		}
		for _, l := range alike.Reports {
			tickets = append(tickets, l.ID)
		}
	}
	shown, err := v.together(tickets)
	if err != nil {
		return err
	}
	shown.Draft = draft
	return v.show(http.StatusOK, shown)
}

// outcome is what came of one of several requests.
type outcome struct {
	Report string `json:"report"`
	// Status is the one that the request would have had by itself.
	Status  int           `json:"status"`
	Error   string        `json:"error,omitempty"`
	Receipt *gate.Receipt `json:"receipt,omitempty"`
}

// decideEach makes a decision of each request. One that is refused does not stop the others.
func (v *visit) decideEach(reason string, requests []review.Request) (outcomes []outcome, _ error) {
	action := review.Action(v.r.PathValue("action"))
	if !slices.Contains([]review.Action{review.Accept, review.Reject, review.Retest}, action) {
		return nil, review.Invalid.Refuse("%.40q cannot be applied to several reports together; choose accept, reject or retest", action)
	}
	if err := checkCount(len(requests)); err != nil {
		return nil, err
	}
	for _, request := range requests {
		request.Action, request.Reason = action, reason
		result := outcome{Report: request.Report, Status: http.StatusOK}
		if receipt, err := v.Record(v.who.Person(), request); err != nil {
			result.Status, result.Error = statusOf(err), err.Error()
		} else {
			result.Receipt = &receipt
		}
		outcomes = append(outcomes, result)
	}
	return outcomes, nil
}

func (v *visit) decideTogether() ([]outcome, error) {
	var body struct {
		Reason  string           `json:"reason"`
		Reports []review.Request `json:"reports"`
	}
	if err := v.decode(&body); err != nil {
		return nil, err
	}
	return v.decideEach(body.Reason, body.Reports)
}

func (v *visit) togetherForm() error {
	var requests []review.Request
	for _, ticket := range v.r.PostForm["report"] {
		request := page.ParseTicket(ticket)
		if review.Action(v.r.PathValue("action")) != review.Accept {
			request.Also = nil
		}
		requests = append(requests, request)
	}
	outcomes, err := v.decideEach(v.r.PostFormValue("reason"), requests)
	if err != nil {
		return v.togetherAgain(statusOf(err), v.r.PostForm["shown"], nil, err.Error())
	}
	refused := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return o.Error == "" })
	if len(refused) == 0 {
		return v.goTo(fmt.Sprintf("/?decided=%d", len(outcomes)))
	}
	ids, refusals := make([]string, len(refused)), map[string]string{}
	for i, o := range refused {
		ids[i], refusals[o.Report] = o.Report, o.Error
	}
	problem := fmt.Sprintf("you decided %d of the %d; the rest are shown here, each with the cause", len(outcomes)-len(refused), len(outcomes))
	return v.togetherAgain(refused[0].Status, ids, refusals, problem)
}

// togetherAgain shows the form again with some of its reports, and with what was typed.
func (v *visit) togetherAgain(status int, ids []string, refusals map[string]string, problem string) error {
	shown, err := v.together(ids)
	if err != nil {
		return err
	}
	shown.Refusals, shown.Draft = refusals, v.typed(problem)
	return v.show(status, shown)
}
