package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/fixture"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/state/store"
)

func enqueue(t require.TestingT, s *store.Store, entries ...queue.Entry) store.Admission {
	admission, err := s.Enqueue(entries, queue.Latest)
	require.NoError(t, err)
	return admission
}

func TestAJobGetsExactlyOneReport(t *testing.T) {
	s, _ := open(t)
	e := fixture.Entry("sprout", 2, queue.Normal)
	assert.Len(t, enqueue(t, s, e, e).Added, 1)

	first, second := fixture.Outcome("sprout", 2, report.Clean, time.Now(), 0), fixture.Outcome("sprout", 2, report.Clean, time.Now(), 0)
	first.Queued, second.Queued = true, true
	require.NoError(t, s.File(first))
	require.ErrorIs(t, s.File(second), store.ErrSettled)
	assert.Len(t, allReports(t, s), 1)
	assert.Empty(t, enqueue(t, s, e).Added)

	for _, name := range []string{"sprout", e.ID.Short(), first.Report.ID} {
		found, err := s.FindJobs(name)
		require.NoError(t, err, name)
		assert.Equal(t, first.Report.ID, found[0].Report)
	}
	_, err := s.FindJobs("sprou")
	assert.ErrorIs(t, err, store.ErrNotFound)
}

func TestTheQueueStaysInOrderAndInStep(t *testing.T) {
	s, _ := open(t)
	rapid.Check(t, func(t *rapid.T) {
		e := fixture.Entry(rapid.SampledFrom([]string{"aa", "bb", "cc"}).Draw(t, "source"), rapid.IntRange(2, 9).Draw(t, "version"),
			rapid.SampledFrom(queue.Priorities()).Draw(t, "priority"))
		admission := enqueue(t, s, e)
		for _, displaced := range admission.Displaced {
			assert.Equal(t, e.Source(), displaced.Source())
		}
		_, err := s.UpdateJob(e.ID, func(e *queue.Entry) error {
			e.State = rapid.SampledFrom([]queue.State{queue.Waiting, queue.Running, queue.Cancelled}).Draw(t, "state")
			return nil
		})
		require.NoError(t, err)

		requireWhole(t, s)
		page, err := s.Queue(100)
		require.NoError(t, err)
		assert.True(t, slices.IsSortedFunc(page, func(a, b queue.Entry) int { return a.Priority.Rank() - b.Priority.Rank() }))
		counts, err := s.Pending()
		require.NoError(t, err)
		assert.Equal(t, len(page), counts[queue.Urgent]+counts[queue.Normal]+counts[queue.Upstream]+counts[queue.Backlog])
	})
}

func TestTheNewestUploadGoesFirst(t *testing.T) {
	s, _ := open(t)
	_, err := s.Enqueue([]queue.Entry{
		fixture.Entry("sprout", 2, queue.Urgent), fixture.Entry("other", 2, queue.Normal),
		fixture.Entry("sprout", 3, queue.Normal), fixture.Entry("sprout", 4, queue.Normal),
	}, queue.All)
	require.NoError(t, err)
	page, err := s.Queue(10)
	require.NoError(t, err)
	var order []string
	for _, e := range page {
		order = append(order, e.New.Package.String())
	}
	assert.Equal(t, []string{"other 2", "sprout 4", "sprout 2", "sprout 3"}, order)
	requireWhole(t, s)
}
