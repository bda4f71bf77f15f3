package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/overview"
	"lilygate/internal/show/page"
)

func (v *visit) status() (overview.Status, error) {
	return v.Progress()
}

func (v *visit) running() error {
	status, err := v.Progress()
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	return page.WriteRunning(v.w, status)
}

func (v *visit) query(byDefault review.Status) (q review.Query, err error) {
	given := v.r.URL.Query()
	q = review.Query{
		Status: cmp.Or(review.Status(given.Get("status")), byDefault), Verdict: report.Verdict(given.Get("verdict")),
		Search: given.Get("q"), After: given.Get("after"),
	}
	if strings.EqualFold(string(q.Status), "any") {
		q.Status = ""
	}
	if q.Limit, err = strconv.Atoi(cmp.Or(given.Get("limit"), "0")); err != nil {
		return q, review.Invalid.Refuse("the limit must be a number from 1 to %d", review.MaxLimit)
	}
	err = q.Check()
	return q, err
}

func (v *visit) listings() (review.Page, error) {
	q, err := v.query("")
	if err != nil {
		return review.Page{}, err
	}
	return v.desk.Store.List(q)
}

func (v *visit) queuePage() (err error) {
	var shown page.Queue
	if shown.Query, err = v.query(review.Open); err != nil {
		return err
	}
	if shown.Page, err = v.desk.Store.List(shown.Query); err != nil {
		return err
	}
	if shown.Status, err = v.Progress(); err != nil {
		return err
	}
	return v.show(http.StatusOK, shown)
}

func (v *visit) report() (page.Report, error) {
	r, dossier, err := v.desk.Store.Report(v.r.PathValue("id"))
	if err != nil {
		return page.Report{}, err
	}
	return page.Report{
		Report: &r, Dossier: dossier, Gate: v.desk.Judge(dossier, time.Now()),
		Blobs: v.desk.Blobs, StateFlags: v.desk.Config.Flags(),
	}, nil
}

// reviewed is a record, with what a decision must cite and what it would change.
type reviewed struct {
	review.Record
	Revision int           `json:"revision"`
	Gate     []gate.Ruling `json:"gate"`
}

func (v *visit) record() (reviewed, error) {
	r, err := v.report()
	if err != nil {
		return reviewed{}, err
	}
	return reviewed{r.Record(), r.Revision(), append([]gate.Ruling{}, r.Rulings()...)}, nil
}

func (v *visit) reportPage() error {
	r, err := v.report()
	if err != nil {
		return err
	}
	return v.show(http.StatusOK, r)
}

func (v *visit) source() string {
	return strings.ToLower(v.r.PathValue("source"))
}

func (v *visit) dossier() (page.Package, error) {
	d, err := v.desk.Store.Dossier(v.source())
	if err != nil {
		return page.Package{}, err
	}
	if len(d.Candidates)+len(d.Releases)+len(d.Decisions) == 0 {
		return page.Package{}, review.Unknown.Refuse("no release of %.80q has been seen; the name must be a source package's", d.Source)
	}
	var releases []digest.Digest
	for _, release := range d.Releases {
		for _, vetting := range release.Vettings {
			releases = append(releases, release.Digest, vetting.Old)
		}
	}
	slices.Sort(releases)
	shown := page.Package{Dossier: d, Gate: append([]gate.Ruling{}, v.desk.Judge(d, time.Now())...)}
	shown.Corpora, err = v.desk.Store.LabelsOf(slices.Compact(releases))
	return shown, err
}

func (v *visit) packagePage() error {
	p, err := v.dossier()
	if err != nil {
		return err
	}
	return v.show(http.StatusOK, p)
}

func (v *visit) rulings() ([]gate.Ruling, error) {
	return v.desk.Ask(v.source(), v.r.PathValue("version"))
}

func (v *visit) gatePage() error {
	rulings, err := v.rulings()
	if err != nil {
		return err
	}
	slices.SortStableFunc(rulings, func(a, b gate.Ruling) int { return cmp.Compare(a.Source, b.Source) })
	return v.show(http.StatusOK, page.Gate{Rulings: rulings, Show: v.r.FormValue("show"), From: v.r.FormValue("from")})
}
