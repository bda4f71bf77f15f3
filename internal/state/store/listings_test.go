package store_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/store"
)

func withSecondFinding(o *store.Outcome) {
	second := fixture.Finding("/etc/second")
	second.Locations[0].File = "src/hidden.c"
	o.Report.Findings = append(o.Report.Findings, second)
}

func listed(t *testing.T, s *store.Store, q review.Query) []review.Listing {
	t.Helper()
	page, err := s.List(q)
	require.NoError(t, err)
	return page.Reports
}

func TestASearchFindsEveryFindingAndARelease(t *testing.T) {
	s, _ := open(t)
	fixture.Vet(t, s, "hazel", 2, report.Suspicious, withSecondFinding, func(o *store.Outcome) { o.Report.New.Version, o.Report.New.Suite = "2:1.1-3", "sid" })
	fixture.Vet(t, s, "witch-hazel", 2, report.Clean, func(o *store.Outcome) { o.Report.New.Version = "1.1" })
	for search, want := range map[string]int{
		"/etc/second": 1, "hidden.c": 1, "Hazel=1.1": 1, "hazel=2:1.1-3": 1, "hazel_1.1-3": 1, "hazel/sid": 1, "witch-hazel=1.1": 1,
		"hazel": 2, "hazel=1": 0, "hazel=1.1 absent": 0, "hazel/trixie": 0, "witch-hazel/sid": 0, "=": 0,
	} {
		assert.Len(t, listed(t, s, review.Query{Search: search}), want, search)
	}
}

func TestAListingFollowsTheDecisions(t *testing.T) {
	s, _ := open(t)
	r := fixture.Vet(t, s, "sprout", 2, report.Suspicious, withSecondFinding)
	for _, step := range []struct {
		action     review.Action
		leads      string
		unanswered int
	}{{review.Waive, "/etc/second", 1}, {review.Withdraw, "/tmp/precious", 2}} {
		require.NoError(t, decide(s, "first", review.Request{Action: step.action, Report: r.ID, Finding: 1, Reason: "why"}))
		l := listed(t, s, review.Query{Status: review.Open})[0]
		assert.Contains(t, l.Reason, step.leads)
		assert.Equal(t, step.unanswered, l.Unanswered)
	}
	requireWhole(t, s)
}

func TestTheQueueHasOneRowForARelease(t *testing.T) {
	s, _ := open(t)
	first, alike := fixture.Vet(t, s, "sprout", 2, report.Suspicious), fixture.Vet(t, s, "hazel", 2, report.Suspicious)
	require.NoError(t, decide(s, "first", review.Request{Action: review.Retest, Report: first.ID}))
	again := fixture.Vet(t, s, "sprout", 2, report.Suspicious, func(o *store.Outcome) { o.Report.Findings[0] = fixture.Finding("/etc/other") })

	rows := listed(t, s, review.Query{Status: review.Open, ByRelease: true})
	require.Len(t, rows, 2)
	assert.Equal(t, []any{alike.ID, 2, again.ID, 1}, []any{rows[0].ID, rows[0].Alike, rows[1].ID, rows[1].Alike})
	assert.Len(t, listed(t, s, review.Query{Status: review.Open}), 3)
	assert.Len(t, listed(t, s, review.Query{Status: review.Open, ByRelease: true, Search: "like:" + rows[0].Likeness}), 2)
	count, err := s.CountOpen()
	require.NoError(t, err)
	assert.Equal(t, 2, count)
	for from, want := range map[string]string{first.ID: alike.ID, alike.ID: again.ID, again.ID: alike.ID} {
		next, err := s.NextOpen(from)
		require.NoError(t, err)
		assert.Equal(t, want, next)
	}
}

func TestTheListingsOfAReleasedDatabaseGainTheirFindings(t *testing.T) {
	packed, err := os.Open(fixture.Path(t, "schema-2.db.gz"))
	require.NoError(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	require.NoError(t, err)
	content, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "lilygate.db")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	s, err := store.Open(path)
	require.NoError(t, err)
	suspicious := listed(t, s, review.Query{Verdict: report.Suspicious})
	require.NotEmpty(t, suspicious)
	for _, l := range suspicious {
		assert.Len(t, l.Sentences, l.Findings)
		assert.NotEmpty(t, listed(t, s, review.Query{Search: "like:" + l.Likeness + " " + l.Source + "=" + l.NewVersion}))
	}
	requireWhole(t, s)
}
