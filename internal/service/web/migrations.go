package web

import (
	"cmp"
	"net/http"
	"time"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/page"
)

func (v *visit) accountSince(since string) (gate.Account, error) {
	period, err := gate.ParsePeriod(since, v.r.FormValue("until"), time.Now())
	if err != nil {
		return gate.Account{}, err
	}
	limit := cmp.Or(number(v.r.FormValue("limit")), review.DefaultLimit)
	if limit < 1 || limit > review.MaxLimit {
		return gate.Account{}, review.Invalid.Refuse("the limit must be a number from 1 to %d", review.MaxLimit)
	}
	return v.desk.Store.Migrations(period, limit)
}

func (v *visit) migrations() (gate.Account, error) {
	return v.accountSince(v.r.FormValue("since"))
}

func (v *visit) migrationsPage() (err error) {
	shown := page.Migrations{From: "30d", To: v.r.FormValue("until")}
	if v.r.Form.Has("since") {
		shown.From = v.r.FormValue("since")
	}
	if shown.Account, err = v.accountSince(shown.From); err != nil {
		return err
	}
	ids := make([]string, len(shown.Migrations))
	for i, m := range shown.Migrations {
		ids[i] = m.Report
	}
	if shown.Listings, err = v.desk.Store.Listings(ids); err != nil {
		return err
	}
	return v.show(http.StatusOK, shown)
}
