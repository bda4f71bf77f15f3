package upkeep_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/state/cache"
	"lilygate/internal/state/config"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
	"lilygate/internal/state/upkeep"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

const day = 24 * time.Hour

func daysAgo(days time.Duration) time.Time {
	return time.Now().Add(-days * day)
}

func newState(t *testing.T) *statedir.State {
	t.Helper()
	state, err := statedir.Open(t.TempDir())
	require.NoError(t, err)
	return state
}

func put(t *testing.T, state *statedir.State, content string, used time.Time) digest.Digest {
	t.Helper()
	name, _, err := state.Blobs.Put(strings.NewReader(content), 1<<20)
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(state.Blobs.Path(name), used, used))
	return name
}

// file stores an outcome with the one file that it holds.
func file(t *testing.T, state *statedir.State, version int, verdict report.Verdict, when time.Time) store.Outcome {
	t.Helper()
	o := fixture.Outcome("sprout", version, verdict, when, 2)
	put(t, state, o.Case.New.Package.String(), when)
	require.NoError(t, state.Store.File(o))
	return o
}

func problems(t *testing.T, state *statedir.State) []string {
	t.Helper()
	health, err := upkeep.Check(t.Context(), state)
	require.NoError(t, err)
	return health.Problems
}

func TestCheckFindsMissingAndChangedFiles(t *testing.T) {
	state := newState(t)
	o := file(t, state, 2, report.Suspicious, time.Now())
	assert.Empty(t, problems(t, state))

	require.NoError(t, os.WriteFile(state.Blobs.Path(o.Files[0]), []byte("rot"), 0o600))
	assert.Contains(t, problems(t, state)[0], "of report "+o.Report.ID+": content does not match")
	require.NoError(t, os.Remove(state.Blobs.Path(o.Files[0])))
	assert.Contains(t, problems(t, state)[0], "no such file")
}

func TestCollectSparesWhatIsStillNeeded(t *testing.T) {
	state := newState(t)
	stale := file(t, state, 2, report.Clean, daysAgo(90))
	open := file(t, state, 3, report.Suspicious, daysAgo(80))
	lastPassed := file(t, state, 4, report.Clean, daysAgo(70))
	latest := file(t, state, 5, report.Inconclusive, daysAgo(60))
	waiting := fixture.Entry("sprout", 6, queue.Normal)
	_, err := state.Store.Enqueue([]queue.Entry{waiting}, queue.All)
	require.NoError(t, err)
	fetched, recent := put(t, state, waiting.New.Package.String(), daysAgo(50)), put(t, state, "a download", daysAgo(1))

	keep := config.Retention{Reports: day, Evidence: day, Corpora: 0, Cache: 7 * day, CacheSize: 1 << 30}
	collected, err := upkeep.Collect(t.Context(), state, keep, time.Now())
	require.NoError(t, err)
	assert.Equal(t, store.Expired{Reports: 1, Evidence: 1, Corpora: 1}, collected.Expired)
	assert.Equal(t, cache.Evicted{Cached: 1, Bytes: 8}, collected.Evicted)
	assert.NoFileExists(t, state.Blobs.Path(stale.Files[0]))
	for _, name := range []digest.Digest{open.Files[0], lastPassed.Files[0], latest.Files[0], fetched, recent} {
		assert.FileExists(t, state.Blobs.Path(name))
	}
	kept, _, err := state.Store.Report(open.Report.ID)
	require.NoError(t, err)
	assert.Equal(t, open.Report, kept)
	assert.Empty(t, problems(t, state))

	keep.CacheSize = 1
	_, err = upkeep.Collect(t.Context(), state, keep, time.Now())
	require.NoError(t, err)
	assert.NoFileExists(t, state.Blobs.Path(recent), "the size limit takes what the age limit left")
	assert.Empty(t, problems(t, state))
}

func TestCollectSparesLayersThatACampaignUses(t *testing.T) {
	state := newState(t)
	campaign, err := state.OpenSandbox(t.Context())
	require.NoError(t, err)
	defer campaign.Close()
	layer := func(name string) string {
		l, _, err := sandbox.Cached(t.Context(), campaign, digest.Key(name), func(l sandbox.Layer) (bool, error) {
			spec := sandbox.Spec{Bootstrap: true, Mounts: []sandbox.Mount{{Layer: l, At: "/out", Writable: true}}}
			return true, campaign.Run(t.Context(), spec, sandbox.Command{Args: []string{"/usr/bin/mkdir", "-m", "700", "/out/private"}})
		})
		require.NoError(t, err)
		return string(l)
	}
	for _, name := range []string{"idle", "busy"} {
		require.NoError(t, os.Chtimes(filepath.Join(layer(name), "note.json"), daysAgo(30), daysAgo(30)))
	}
	busy := layer("busy")
	// Its files belong to a subordinate id, so only the sandbox can remove them.
	defer func() { assert.NoError(t, campaign.Discard(sandbox.Layer(busy))) }()

	collected, err := upkeep.Collect(t.Context(), state, config.Retention{}, time.Now().Add(day))
	require.NoError(t, err)
	assert.Equal(t, 1, collected.Cached)
	left, err := filepath.Glob(filepath.Join(filepath.Dir(busy), "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{busy, busy + ".lock"}, left)
}

func TestRejectingDiscardsTheBuildsAndKeepsTheEvidence(t *testing.T) {
	state := newState(t)
	host, err := state.OpenSandbox(t.Context())
	require.NoError(t, err)
	layer, _, err := sandbox.Cached(t.Context(), host, digest.Key("build"), func(sandbox.Layer) (bool, error) { return true, nil })
	require.NoError(t, errors.Join(err, host.Close(), os.Chtimes(filepath.Join(string(layer), "note.json"), daysAgo(1), daysAgo(1))))
	evidence := put(t, state, "sprout 2", daysAgo(90))
	r := fixture.Vet(t, state.Store, "sprout", 2, report.Suspicious, func(o *store.Outcome) {
		o.Builds, o.Report.Finished = []string{layer.Key()}, daysAgo(90)
	})
	file(t, state, 3, report.Clean, time.Now())
	collect := func() {
		_, err := upkeep.Collect(t.Context(), state, config.Retention{Cache: 7 * day, CacheSize: 1 << 30}, time.Now())
		require.NoError(t, err)
	}
	collect()
	assert.DirExists(t, string(layer))

	_, err = state.Store.Decide(review.Person{Name: "first"}, review.Request{Action: review.Reject, Report: r.ID}, time.Now())
	require.NoError(t, err)
	collect()
	assert.NoDirExists(t, string(layer))
	assert.FileExists(t, state.Blobs.Path(evidence))
}

func TestBackupAndRestore(t *testing.T) {
	state := newState(t)
	o := file(t, state, 2, report.Suspicious, time.Now())
	put(t, state, "only cached", time.Now())
	var backup bytes.Buffer
	require.NoError(t, upkeep.Backup(t.Context(), state, &backup))
	whole := backup.Bytes()
	assert.NotContains(t, string(whole), "only cached")

	dir := t.TempDir()
	for _, bad := range [][]byte{nil, whole[:1024], whole[:len(whole)/2], bytes.Replace(whole, []byte("sprout 2"), []byte("sprout 9"), 1)} {
		_, err := upkeep.Restore(t.Context(), dir, bytes.NewReader(bad))
		require.ErrorContains(t, err, "read the backup")
		assert.NoFileExists(t, filepath.Join(dir, cache.DatabaseName))
	}

	health, err := upkeep.Restore(t.Context(), dir, bytes.NewReader(whole))
	require.NoError(t, err)
	assert.Equal(t, 1, health.Files)
	restored, err := statedir.Read(dir)
	require.NoError(t, err)
	r, _, err := restored.Store.Report(o.Report.ID)
	require.NoError(t, err)
	assert.Equal(t, o.Report, r)

	_, err = upkeep.Restore(t.Context(), dir, bytes.NewReader(whole))
	assert.ErrorContains(t, err, "never overwritten")
}
