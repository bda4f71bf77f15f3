package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"lilygate/internal/fixture"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/report"
	"lilygate/internal/state/store"
)

func open(tb testing.TB) (*store.Store, string) {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "lilygate.db")
	s, err := store.Open(path)
	require.NoError(tb, err)
	return s, path
}

func requireWhole(t require.TestingT, s *store.Store) store.Census {
	census, err := s.Check()
	require.NoError(t, err)
	require.Empty(t, census.Problems)
	return census
}

func allReports(t *testing.T, s *store.Store) []report.Report {
	t.Helper()
	var reports []report.Report
	for r, err := range s.Reports() {
		require.NoError(t, err)
		reports = append(reports, r.Report)
	}
	return reports
}

func TestReportsComeBackWholeAndInOrder(t *testing.T) {
	s, _ := open(t)
	var (
		outcomes []store.Outcome
		want     []report.Report
	)
	for version := range 250 {
		outcomes = append(outcomes, fixture.Outcome("sprout", version+2, report.Clean, time.Now(), 0))
		want = append(want, outcomes[version].Report)
	}
	require.NoError(t, s.File(outcomes...))
	assert.Equal(t, want, allReports(t, s))

	got, _, err := s.Report(want[7].ID[:10])
	require.NoError(t, err)
	assert.Equal(t, want[7], got)
	for _, id := range []string{"", "zz", want[7].ID[:1]} {
		_, _, err = s.Report(id)
		assert.ErrorIs(t, err, store.ErrNotFound, id)
	}
}

func TestOnlyATrustedCorpusIsInherited(t *testing.T) {
	s, _ := open(t)
	inherited := func(o store.Outcome) corpus.Set {
		require.NoError(t, s.File(o))
		set, err := s.Corpora(o.Case.New.Package.Digest())
		require.NoError(t, err)
		return set
	}
	clean := fixture.Outcome("sprout", 2, report.Clean, time.Now(), 3)
	assert.Equal(t, clean.New, inherited(clean))
	assert.Empty(t, inherited(fixture.Outcome("sprout", 3, report.Inconclusive, time.Now(), 3)))

	brief := fixture.Outcome("sprout", 2, report.Clean, time.Now(), 0)
	brief.New = corpus.Set{"target": {Fuzzed: time.Second, Entries: []corpus.Entry{{Input: []byte("brief")}}}}
	assert.Equal(t, clean.New, inherited(brief), "a shorter run does not replace a longer one")

	enqueue(t, s, fixture.Entry("sprout", 4, "normal"))
	suspicious := fixture.Outcome("sprout", 4, report.Suspicious, time.Now(), 3)
	suspicious.Queued = true
	assert.Empty(t, inherited(suspicious))
	assert.Empty(t, inherited(fixture.Outcome("sprout", 4, report.Clean, time.Now(), 3)), "finding nothing later clears nothing")
}

func TestABadDatabaseIsRefusedAndLeftAlone(t *testing.T) {
	s, path := open(t)
	require.NoError(t, s.File(fixture.Outcome("sprout", 2, report.Clean, time.Now(), 5000)))
	whole, err := os.ReadFile(path)
	require.NoError(t, err)

	db, err := bolt.Open(path, 0o600, nil)
	require.NoError(t, err)
	var used int64
	require.NoError(t, db.Update(func(tx *bolt.Tx) error {
		used = tx.Size()
		return tx.Bucket([]byte("meta")).Put([]byte("schema"), []byte(strconv.Itoa(store.Schema+1)))
	}))
	require.NoError(t, db.Close())
	newer, err := os.ReadFile(path)
	require.NoError(t, err)

	for _, c := range []struct {
		content []byte
		want    string
	}{
		{newer, "upgrade lilygate"},
		{whole[:0], "is damaged"},
		{whole[:100], "is damaged"},
		{whole[:4*os.Getpagesize()], "is damaged"},
		{whole[:used/2], "is damaged"},
		{bytes.Repeat([]byte("not a database\n"), 5000), "is damaged"},
	} {
		require.NoError(t, os.WriteFile(path, c.content, 0o600))
		_, err := store.Open(path)
		assert.ErrorContains(t, err, c.want, "%d bytes", len(c.content))
		assert.ErrorContains(t, s.File(fixture.Outcome("sprout", 3, report.Clean, time.Now(), 0)), c.want)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(c.content, after), "the file was changed")
	}
}

func TestCheckFindsAChangedInput(t *testing.T) {
	s, path := open(t)
	require.NoError(t, s.File(fixture.Outcome("sprout", 2, report.Clean, time.Now(), 3)))
	assert.Equal(t, store.Census{Reports: 1, Corpora: 1, Inputs: 3, Problems: []string{}}, requireWhole(t, s))

	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(content, []byte("input 1 of"), []byte("input 9 of")), 0o600))
	census, err := s.Check()
	require.NoError(t, err)
	require.Len(t, census.Problems, 1)
	assert.Contains(t, census.Problems[0], "corpus target")
}

func TestNoCorpusIsImportedIntoASuspiciousRelease(t *testing.T) {
	s, _ := open(t)
	fixture.Vet(t, s, "sprout", 2, report.Suspicious)
	assert.ErrorIs(t, s.PutCorpora(fixture.Release("sprout", 2).Package, corpus.Set{"target": {}}), store.ErrDistrusted)
}

func TestAFaultOfTheSystemIsNoDamage(t *testing.T) {
	s, path := open(t)
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.MkdirAll(filepath.Join(path, "entry"), 0o700))
	err := s.File()
	require.ErrorContains(t, err, "is a directory")
	assert.NotContains(t, err.Error(), "damaged")
}
