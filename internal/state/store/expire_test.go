package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/state/store"
)

func expireAll(t *testing.T, s *store.Store) store.Expired {
	t.Helper()
	later := time.Now().Add(time.Hour)
	expired, err := s.Expire(store.Cutoffs{Evidence: later, Corpora: later})
	require.NoError(t, err)
	return expired
}

func TestARunByHandDisplacesNothingOfTheArchives(t *testing.T) {
	s, _ := open(t)
	fixture.Vet(t, s, "sprout", 2, report.Clean)
	require.NoError(t, s.File(fixture.Outcome("sprout", 3, report.Clean, time.Now().Add(time.Second), 1)))
	assert.Zero(t, expireAll(t, s))
}

func TestAnImportedCorpusStaysUntilItIsSuperseded(t *testing.T) {
	s, _ := open(t)
	for _, version := range []int{10, 9} {
		o := fixture.Outcome("sprout", version, report.Clean, time.Now(), 1)
		require.NoError(t, s.PutCorpora(o.Case.New.Package, o.New))
	}
	assert.Equal(t, store.Expired{Corpora: 1}, expireAll(t, s))
	labels, err := s.Labels()
	require.NoError(t, err)
	assert.Equal(t, "10", labels[0].Version)
}
