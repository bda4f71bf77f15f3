package gatefiles_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/state/config"
	"lilygate/internal/state/statedir"
)

func newDesk(t *testing.T) gatefiles.Desk {
	t.Helper()
	state, err := statedir.Open(t.TempDir())
	require.NoError(t, err)
	c := config.Default(state.Dir)
	c.Gate.BritneyHints = filepath.Join(t.TempDir(), "hints", "lilygate")
	c.Watches = []config.Watch{
		{Sources: []string{"advised"}, Incoming: "incoming", Shipped: "shipped", Advisory: true},
		{Sources: []string{"*"}, Incoming: "incoming", Shipped: "shipped"},
	}
	return gatefiles.Desk{State: state, Config: c}
}

func blocked(t *testing.T, d gatefiles.Desk) []string {
	t.Helper()
	text, err := os.ReadFile(d.Config.Gate.BritneyHints)
	require.NoError(t, err)
	var names []string
	for line := range strings.Lines(string(text)) {
		if name, blocks := strings.CutPrefix(strings.TrimSpace(line), "block "); blocks {
			names = append(names, name)
		}
	}
	return names
}

func tend(t *testing.T, d gatefiles.Desk) gatefiles.Round {
	t.Helper()
	round, err := d.Tend()
	require.NoError(t, err)
	return round
}

// screened returns a candidate that has passed its screen.
func screened(t *testing.T, d gatefiles.Desk, name string) review.Candidate {
	t.Helper()
	c, e, o := fixture.Candidate(name, 2), fixture.Entry(name, 2, queue.Normal), fixture.Outcome(name, 2, report.Clean, time.Now(), 0)
	o.Case.Built, o.Report.Depth, o.Queued = "binaries", report.Screen, true
	e.ID, e.Built, c.Screen = o.Case.ID(), o.Case.Built, o.Case.ID()
	_, err := d.Store.Enqueue([]queue.Entry{e}, queue.All)
	require.NoError(t, errors.Join(err, d.Store.File(o)))
	return c
}

func TestAWaitIsHeldUpToItsLimitAndThenToldOnce(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	d, longAgo := newDesk(t), time.Now().Add(-config.DefaultMaxWait-time.Minute)
	require.NoError(t, d.Store.Nominate([]review.Candidate{screened(t, d, "slow"), screened(t, d, "advised")}, nil, longAgo))
	tend(t, d)
	assert.Equal(t, []string{"slow"}, blocked(t, d), "the date alone ends no wait")
	_, err := d.Store.Enqueue([]queue.Entry{fixture.Entry("slow", 2, queue.Normal), fixture.Entry("advised", 2, queue.Normal)}, queue.All)
	require.NoError(t, err)
	require.NoError(t, d.Store.Charge(func(review.Candidate, []queue.Entry) time.Duration { return config.DefaultMaxWait }))
	require.NoError(t, d.Store.Nominate([]review.Candidate{screened(t, d, "fresh")}, nil, time.Now()))
	round := tend(t, d)
	assert.Equal(t, []string{"fresh"}, blocked(t, d))
	assert.WithinDuration(t, time.Now().Add(config.DefaultMaxWait), round.Next, time.Hour)
	require.Len(t, round.Overdue, 1)
	assert.Empty(t, tend(t, d).Overdue)
	letters, err := d.Store.Outbox()
	require.NoError(t, err)
	require.Len(t, letters, 1)
	assert.Equal(t, "slow", letters[0].Source)

	for path, want := range map[string]os.FileMode{d.Config.Gate.BritneyHints: 0o644, filepath.Dir(d.Config.Gate.BritneyHints): 0o755} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), "the archive's own user reads it")
	}

	fixture.Vet(t, d.Store, "slow", 2, report.Suspicious)
	fixture.Vet(t, d.Store, "advised", 2, report.Suspicious)
	tend(t, d)
	assert.Equal(t, []string{"fresh", "slow"}, blocked(t, d))

	d.Config.Watches = nil
	tend(t, d)
	assert.Empty(t, blocked(t, d))
	dossier, err := d.Store.Dossier("slow")
	require.NoError(t, err)
	assert.Empty(t, dossier.Candidates)
}

func TestTheFileShowsEachOfManyDecisionsAtOnce(t *testing.T) {
	d := newDesk(t)
	var reports []report.Report
	for i := range 8 {
		reports = append(reports, fixture.Vet(t, d.Store, fmt.Sprint("pkg", i), 2, report.Suspicious))
	}
	var deciding sync.WaitGroup
	for _, r := range reports[1:] {
		deciding.Go(func() {
			_, err := d.Decide(review.Person{Name: "first"}, review.Request{Action: review.Accept, Report: r.ID})
			assert.NoError(t, err)
			assert.NotContains(t, blocked(t, d), r.Source)
			assert.Contains(t, blocked(t, d), "pkg0")
		})
	}
	deciding.Wait()
	assert.Equal(t, []string{"pkg0"}, blocked(t, d))
}

func TestAHoldStaysWithItsOwnRoute(t *testing.T) {
	d := newDesk(t)
	own := filepath.Join(t.TempDir(), "security")
	d.Config.Watches = append(d.Config.Watches, config.Watch{
		Sources: []string{"*"}, Incoming: "security", Shipped: "stable", GateFiles: config.GateFiles{BritneyHints: own},
	})
	fixture.Vet(t, d.Store, "sprout", 5, report.Suspicious)
	fix := fixture.Candidate("sprout", 2)
	require.NoError(t, d.Store.Nominate([]review.Candidate{fix}, nil, time.Now()), "someone enqueues an older upload")
	fix.Incoming, fix.Shipped = "security", "stable"
	require.NoError(t, d.Store.Nominate([]review.Candidate{fix}, nil, time.Now()))
	receipt, err := d.Decide(review.Person{Name: "first"}, review.Request{Action: review.Expedite, Source: "sprout", Version: "2", Reason: "urgent"})
	require.NoError(t, err)
	assert.Equal(t, []bool{false, true}, []bool{receipt.Gate[0].Held, receipt.Gate[1].Held})
	assert.Equal(t, []string{"sprout"}, blocked(t, d))
	text, err := os.ReadFile(own)
	require.NoError(t, err)
	assert.NotContains(t, string(text), "sprout")

	d.Config.Watches[1].Incoming = "renamed"
	tend(t, d)
	assert.Equal(t, []string{"sprout"}, blocked(t, d), "until a poll of the renamed suite says otherwise")
}

func TestADecisionThatMissesTheArchiveSaysSo(t *testing.T) {
	d := newDesk(t)
	r := fixture.Vet(t, d.Store, "sprout", 2, report.Clean)
	obstacle := filepath.Dir(d.Config.Gate.BritneyHints)
	require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
	receipt, err := d.Decide(review.Person{Name: "first"}, review.Request{Action: review.Reject, Report: r.ID})
	require.ErrorContains(t, err, "the decision is recorded, but has not reached the archive")
	assert.True(t, receipt.Gate[0].Held)

	require.NoError(t, os.Remove(obstacle))
	tend(t, d)
	assert.Equal(t, []string{"sprout"}, blocked(t, d))
}
