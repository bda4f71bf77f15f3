package web

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/fixture/browser"
	"lilygate/internal/fixture/gallery"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/store"
)

var screenshots = flag.String("screenshots", "", "save a picture of each page, wide, narrow and dark, in `DIR`")

// furnish files each of the gallery's reports, and some decisions. It returns the path of each page, by a name.
func (s *site) furnish() map[string]string {
	pages := map[string]string{"queue": "/", "all": "/?status=any", "gate": "/gate", "passing": "/gate?show=passing", "package": "/packages/sprout", "absent": "/absent"}
	for _, kind := range gallery.Names() {
		pages[kind] = "/reports/" + s.file("lib"+kind, 2, kind).ID
	}
	// The manual's picture is of this one.
	s.Config.Path = "/etc/lilygate/lilygate.toml"
	named := func(o *store.Outcome) { o.Report.Old.Version, o.Report.New.Version = "1.4.2-1", "1.5.0-1" }
	pages["example"] = "/reports/" + fixture.Vet(s.t, s.Store, "libsprout", 2, report.Clean, named, gallery.Report(s.t, s.Blobs, "input")).ID
	pages["change"] = pages["clean"] + "/change"
	pages["together"] = "/together?report=" + s.file("hazel", 2, "hook").ID + "&report=" + filepath.Base(pages["hook"])

	rejected, waived := s.file("sprout", 2, "input"), s.file("sprout", 3, "static")
	for _, request := range []review.Request{
		{Action: review.Reject, Report: rejected.ID, Reason: "It runs a shell on a key that is documented nowhere."},
		{Action: review.Waive, Report: waived.ID, Finding: 1, Function: "open_editor", Expires: "90d", Reason: "The changelog announces the editor."},
		{Action: review.Waive, Report: waived.ID, Finding: 3, Reason: "The new sync command."},
		{Action: review.Retest, Report: waived.ID},
	} {
		_, err := s.Decide(review.Person{Name: "first", Via: "link"}, request)
		require.NoError(s.t, err)
	}
	pages["replaced"], pages["waived"] = "/reports/"+rejected.ID, "/reports/"+waived.ID
	s.ship()
	pages["migrations"] = "/migrations?since="
	require.NoError(s.t, s.Store.Nominate([]review.Candidate{fixture.Candidate("rowan", 2)}, nil, time.Now()))
	pages["waiting"] = "/packages/rowan"
	s.status.Store(&overview.Status{Running: []overview.Campaign{{
		Job: fixture.Candidate("sprout", 3).Job, Source: "sprout", Version: "3", Began: time.Now(), Step: "fuzzing the target parse", Share: 0.4,
	}}, Pending: map[queue.Priority]int{queue.Normal: 8}, PendingScreens: 2, Paused: &queue.Pause{By: "first", Since: time.Now()}})
	return pages
}

func TestEveryPageFitsWideAndNarrow(t *testing.T) {
	b, s := browser.New(t, patience), newSite(t)
	pages := s.furnish()
	s.open(b, "/")
	look(t, b, "sign-in")
	s.signIn(b, "first")
	for name, path := range pages {
		t.Run(name, func(t *testing.T) {
			s.open(b.For(t), path)
			look(t, b.For(t), name)
		})
	}
	s.open(b, pages["static"])
	b.Do(browser.Press("wThe new editor.\x1b?"))
	look(t, b, "waiving")
}

func look(t *testing.T, b browser.Browser, name string) {
	t.Helper()
	for _, way := range []struct {
		name, scheme string
		width        int64
	}{{"narrow", "light", 360}, {"dark", "dark", 1280}, {"wide", "light", 1280}} {
		b.Do(chromedp.EmulateViewport(way.width, 800), browser.Prefer(way.scheme))
		assert.LessOrEqual(t, browser.Evaluate[int64](b, "document.documentElement.scrollWidth"), way.width, way.name)
		if *screenshots != "" {
			picture := browser.Run(b, chromedp.FullScreenshot(100))
			require.NoError(t, os.WriteFile(filepath.Join(*screenshots, name+"-"+way.name+".png"), picture, 0o600))
		}
	}
	assert.Equal(t, 1, b.Count("h1"))
	assert.Zero(t, browser.Evaluate[int](b, `[...document.querySelectorAll('a[href^="#"]')].filter(a => !document.querySelector(a.hash)).length`),
		"each link within the page leads somewhere")
}
