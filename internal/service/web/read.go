package web

import (
	"cmp"
	"errors"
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
	return page.WriteRunning(v.html(), status)
}

func (v *visit) query(byDefault review.Status) (q review.Query, err error) {
	given := v.r.URL.Query()
	q = review.Query{
		Status: cmp.Or(review.Status(given.Get("status")), byDefault), Verdict: report.Verdict(given.Get("verdict")),
		Search: given.Get("q"), After: given.Get("after"), ByRelease: !v.isAPI() || given.Get("by") == "release",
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
	shown := page.Queue{Decided: max(0, number(v.r.FormValue("decided")))}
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
	return v.reportOf(v.r.PathValue("id"))
}

func (v *visit) reportOf(id string) (page.Report, error) {
	r, dossier, err := v.desk.Store.Report(id)
	if err != nil {
		return page.Report{}, err
	}
	shown := page.Report{
		Report: &r, Dossier: dossier, Gate: v.desk.Judge(dossier, time.Now()),
		Blobs: v.desk.Blobs, StateFlags: v.desk.Config.Flags(),
	}
	if others := shown.Others(); len(others) > 0 {
		shown.Listings, err = v.desk.Store.Listings(idsOf(others))
	}
	return shown, err
}

func idsOf(vettings []review.Vetting) (ids []string) {
	for _, vetting := range vettings {
		ids = append(ids, vetting.Report)
	}
	return ids
}

// liveReport adds what the daemon is doing about the report's release.
func (v *visit) liveReport() (page.Report, error) {
	r, err := v.report()
	if err != nil {
		return r, err
	}
	jobs, jobsErr := v.desk.Store.JobsOf(r.Source)
	status, statusErr := v.Progress()
	r.Progress = page.NewProgress(r.Dossier.Release(r.New.Digest), r.ID, jobs, status)
	return r, errors.Join(jobsErr, statusErr)
}

func (v *visit) progress() error {
	r, err := v.liveReport()
	if err != nil {
		return err
	}
	return page.WriteProgress(v.html(), r.Progress)
}

func (v *visit) next() error {
	id, err := v.desk.Store.NextOpen(v.r.PathValue("id"))
	switch {
	case err != nil:
		return err
	case id == "":
		return v.goTo("/")
	default:
		return v.goTo("/reports/" + id)
	}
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
	r, err := v.liveReport()
	if err != nil {
		return err
	}
	r.Draft = v.resumeDraft()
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
	var (
		releases []digest.Digest
		reports  []string
	)
	for _, release := range d.Releases {
		for _, vetting := range release.Vettings {
			releases, reports = append(releases, release.Digest, vetting.Old), append(reports, vetting.Report)
		}
	}
	slices.Sort(releases)
	shown := page.Package{Dossier: d, Gate: append([]gate.Ruling{}, v.desk.Judge(d, time.Now())...), Waivers: d.Waivers(time.Now())}
	if shown.Listings, err = v.desk.Store.Listings(reports); err != nil {
		return shown, err
	}
	shown.Corpora, err = v.desk.Store.LabelsOf(slices.Compact(releases))
	return shown, err
}

func (v *visit) packagePage() error {
	p, err := v.dossier()
	if err != nil {
		return err
	}
	p.Draft = v.resumeDraft()
	return v.show(http.StatusOK, p)
}

func (v *visit) rulings() ([]gate.Ruling, error) {
	return v.desk.Ask(v.source(), v.r.PathValue("version"))
}

// allRulings writes bytes that other requests share, so it takes no turn.
func (v *visit) allRulings() error {
	whole := v.gate.read(v.Daemon)
	text, err := whole.json()
	room := min(int64(len(text)), maxSending)
	if err := cmp.Or(whole.err, err); err != nil {
		return err
	}
	if err := v.sending.Acquire(v.r.Context(), room); err != nil {
		return err
	}
	defer v.sending.Release(room)
	v.w.Header().Set("Content-Type", "application/json")
	_, _ = v.w.Write(text) // The caller has gone.
	return nil
}

// gatePage reads the gate before its turn, so that all who wait can share one reading.
func (v *visit) gatePage() error {
	whole := v.gate.read(v.Daemon)
	if whole.err != nil {
		return whole.err
	}
	return inTurn(func(v *visit) (err error) {
		shown := page.Gate{Rulings: whole.rulings, Show: v.r.FormValue("show"), From: v.r.FormValue("from")}
		if shown.Listings, err = v.desk.Store.Listings(shown.Reports()); err != nil {
			return err
		}
		return v.show(http.StatusOK, shown)
	})(v)
}
