package store_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/store"
)

func decide(s *store.Store, who string, request review.Request) error {
	_, err := s.Decide(review.Person{Name: who}, request, time.Now())
	return err
}

func recordOf(t *testing.T, s *store.Store, id string) review.Record {
	t.Helper()
	r, d, err := s.Report(id)
	require.NoError(t, err)
	return d.Record(r, time.Now())
}

func TestDecisionsMoveTrust(t *testing.T) {
	s, _ := open(t)
	r, release := fixture.Vet(t, s, "sprout", 2, report.Suspicious), fixture.Release("sprout", 2).Package
	expect := func(status review.Status, stored, inherited int, trusted bool) {
		t.Helper()
		assert.Equal(t, status, recordOf(t, s, r.ID).Status)
		assert.Equal(t, stored, requireWhole(t, s).Corpora)
		corpora, err := s.Corpora(release.Digest())
		require.NoError(t, err)
		assert.Len(t, corpora, inherited)
		distrusted, err := s.Distrusted()
		require.NoError(t, err)
		assert.Equal(t, map[bool]string{true: "2", false: "1"}[trusted], distrusted.LastTrusted(new(fixture.Release("sprout", 2))).Package.Version)
	}
	expect(review.Open, 1, 0, false)
	require.NoError(t, decide(s, "first", review.Request{Action: review.Waive, Report: r.ID[:8], Reason: "known"}))
	expect(review.Waived, 1, 0, true)
	require.NoError(t, decide(s, "first", review.Request{Action: review.Accept, Report: r.ID}))
	expect(review.Accepted, 1, 1, true)
	require.NoError(t, decide(s, "first", review.Request{Action: review.Reject, Report: r.ID, Reason: "on second thought"}))
	expect(review.Rejected, 0, 0, false)

	require.NoError(t, decide(s, "second", review.Request{Action: review.Retest, Report: r.ID}))
	waiting, err := s.Queue(1)
	require.NoError(t, err)
	assert.Equal(t, []any{queue.Urgent, "second"}, []any{waiting[0].Priority, waiting[0].Origin})
	fixture.Vet(t, s, "sprout", 2, report.Clean)
	expect(review.Rejected, 0, 0, false)

	var history []string
	for _, d := range recordOf(t, s, r.ID).Decisions {
		history = append(history, d.Sentence())
	}
	assert.Equal(t, []string{
		"first waived a finding in sprout 2 (known)", "first accepted sprout 2", "first rejected sprout 2 (on second thought)", "second retested sprout 2",
	}, history)
}

func TestTwoReviewersDoNotOverwriteEachOther(t *testing.T) {
	s, path := open(t)
	for version, revision := range []*int{nil, new(0)} {
		r := fixture.Vet(t, s, "sprout", version+2, report.Suspicious)
		var (
			deciding sync.WaitGroup
			errs     [2]error
		)
		actions := []review.Action{review.Accept, review.Reject}
		for i, action := range actions {
			own, err := store.Open(path)
			require.NoError(t, err)
			deciding.Go(func() {
				errs[i] = decide(own, fmt.Sprint("reviewer ", i), review.Request{Action: action, Report: r.ID, Revision: revision})
			})
		}
		deciding.Wait()
		won := slices.Index(errs[:], nil)
		require.ErrorContains(t, errs[1-won], fmt.Sprint("reviewer ", won, " ", actions[won].Past()))
		require.Len(t, recordOf(t, s, r.ID).Decisions, 1)

		require.NoError(t, decide(s, "third", review.Request{Action: actions[1-won], Report: r.ID, Overrule: true}))
		assert.Len(t, recordOf(t, s, r.ID).Decisions, 2)
	}
}

func TestEachFindingIsToldOnce(t *testing.T) {
	s, _ := open(t)
	told := func() (texts []string) {
		require.NoError(t, s.SweepOutbox(func(l review.Letter) bool {
			texts = append(texts, fmt.Sprint(l.Event, " ", l.Source, " ", l.Version))
			return true
		}))
		return texts
	}
	fixture.Vet(t, s, "other", 2, report.Inconclusive)
	assert.Empty(t, told(), "nothing shows that it ever could be vetted")
	fixture.Vet(t, s, "other", 3, report.Inconclusive, func(o *store.Outcome) { o.Outage = true })
	assert.Equal(t, []string{"outage other 3"}, told())
	fixture.Vet(t, s, "other", 4, report.Inconclusive, func(o *store.Outcome) { o.Report.Failures = []report.Failure{{Cause: "too large"}} })
	assert.Equal(t, []string{"failed other 4"}, told())
	r := fixture.Vet(t, s, "sprout", 2, report.Suspicious)
	assert.Equal(t, []string{"finding sprout 2"}, told())

	require.NoError(t, decide(s, "first", review.Request{Action: review.Retest, Report: r.ID}))
	fixture.Vet(t, s, "sprout", 2, report.Suspicious, func(o *store.Outcome) {
		o.Report.Findings = append(o.Report.Findings, fixture.Finding("/etc/other"))
	})
	assert.Equal(t, []string{"finding sprout 2"}, told(), "only the second is news")

	require.NoError(t, decide(s, "first", review.Request{Action: review.Waive, Report: r.ID, Reason: "known", Expires: "1h"}))
	waived := fixture.Vet(t, s, "sprout", 3, report.Suspicious)
	assert.Empty(t, told())
	require.NoError(t, s.Settle("sprout", time.Now().Add(2*time.Hour)))
	assert.Equal(t, []string{"finding sprout 3"}, told())
	assert.Equal(t, review.Open, recordOf(t, s, waived.ID).Status)

	broken := fixture.Vet(t, s, "sprout", 4, report.Inconclusive)
	assert.Equal(t, []string{"regression sprout 4"}, told())
	require.NoError(t, s.Nominate(nil, func(review.Candidate) bool { return true }, time.Now()))
	assert.Equal(t, review.Superseded, recordOf(t, s, broken.ID).Status)
	requireWhole(t, s)
}

func TestPagesHoldEachMatchOnceAndInOrder(t *testing.T) {
	s, _ := open(t)
	var all, suspicious, regressed []string
	for i := range 30 {
		verdict := []report.Verdict{report.Clean, report.Clean, report.Inconclusive, report.Suspicious}[i%4]
		id := fixture.Vet(t, s, fmt.Sprint("pkg", i/3), 2+i%3, verdict).ID
		if all = append(all, id); verdict == report.Suspicious {
			suspicious = append(suspicious, id)
		} else if verdict == report.Inconclusive && i%3 == 2 {
			regressed = append(regressed, id)
		}
	}
	ids := func(q review.Query) (found []string) {
		for q.Limit = 2; ; {
			page, err := s.List(q)
			require.NoError(t, err)
			for _, l := range page.Reports {
				found = append(found, l.ID)
			}
			if q.After = page.Next; q.After == "" {
				return found
			}
		}
	}
	assert.Equal(t, slices.Concat(suspicious, regressed), ids(review.Query{Status: "Open"}))
	assert.Equal(t, regressed, ids(review.Query{Status: review.Open, Verdict: report.Inconclusive}))
	assert.Equal(t, suspicious[:1], ids(review.Query{Search: " PKG1  Precious"}))
	assert.Empty(t, ids(review.Query{Search: "source"}), "the stored form is not searched")
	slices.Reverse(all)
	assert.Equal(t, all, ids(review.Query{}))
	count, err := s.CountOpen()
	require.NoError(t, err)
	assert.Equal(t, len(suspicious)+len(regressed), count)

	for _, q := range []review.Query{{Status: "new"}, {Verdict: "bad"}, {After: "zz"}, {Limit: review.MaxLimit + 1}, {Search: string(make([]byte, 201))}} {
		_, err := s.List(q)
		assert.ErrorAs(t, err, new(*review.RefusedError))
	}
}

func TestALibraryAnswersForItsUsersFailure(t *testing.T) {
	s, _ := open(t)
	fixture.Vet(t, s, "user", 2, report.Clean)
	for i, c := range []struct {
		user       string
		failures   []report.Failure
		regression bool
	}{
		{"user", []report.Failure{{Cause: "the fuzzer died"}}, true},
		{"user", nil, false},
		{"never-vetted", []report.Failure{{Cause: "the fuzzer died"}}, false},
	} {
		o := fixture.Outcome("library", 2+i, report.Inconclusive, time.Now(), 0)
		o.Queued, o.Case.Through, o.Report.Failures = true, new(fixture.Release(c.user, 1)), c.failures
		e := fixture.Entry("library", 2+i, queue.Normal)
		e.ID = o.Case.ID()
		_, err := s.Enqueue([]queue.Entry{e}, queue.All)
		require.NoError(t, errors.Join(err, s.File(o)))
		d, err := s.Dossier("library")
		require.NoError(t, err)
		assert.Equal(t, c.regression, d.Release(o.Report.New.Digest).Vettings[0].Regression, c)
	}
}
