package archive_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/dists"
)

func TestEveryFormOfArchiveReadsTheSame(t *testing.T) {
	for name, release := range map[string]archivetest.Release{
		"xz": {Compression: ".xz"}, "zst": {Compression: ".zst"}, "bz2": {Compression: ".bz2"}, "plain": {Compression: "plain"},
		"lzma": {Compression: ".lzma"}, "lz4": {Compression: ".lz4"},
		"SHA-512 alone":       {Hashes: sha512Only, IndexHashes: sha512Only, ByHash: true},
		"dated by asctime":    {Fields: map[string]string{"Date": "Sat Sep 12 14:01:02 2020"}},
		"undated":             {Fields: map[string]string{"Date": ""}},
		"by hash":             {ByHash: true},
		"detached":            {Detached: true},
		"named by codename":   {Fields: map[string]string{"Suite": "oldstable"}},
		"named by suite":      {Fields: map[string]string{"Codename": "trixie"}},
		"unnamed":             {Fields: map[string]string{"Suite": "", "Codename": ""}},
		"security components": {Fields: map[string]string{"Components": "updates/main"}},
		"still valid":         {Fields: map[string]string{"Valid-Until": time.Now().AddDate(0, 0, 7).Format(time.RFC1123Z)}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			release.Sources = []string{f.dsc("hello", "1.0+dfsg~1-1")}
			f.PublishRelease("stable", release)
			for _, suite := range []dists.Suite{f.suite("stable"), f.Suite("stable")} {
				snap := f.snapshot(suite)
				packages := f.sources(snap)
				require.Equal(t, []string{"hello 1.0+dfsg~1-1"}, names(packages))
				require.NoError(t, f.client.Fetch(t.Context(), snap, packages[0]))
			}
		})
	}
}

func TestQuietPollCostsOneRequestPerSuite(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable", f.dsc("hello", "1"))
	f.PublishRelease("proposed", archivetest.Release{Detached: true})
	suite := f.overlay("proposed")
	first := f.snapshot(suite)
	f.takeRequests()

	second, err := f.client.Read(t.Context(), suite, first)
	require.NoError(t, err)
	assert.Equal(t, first, second)
	assert.Equal(t, []string{"dists/proposed/Release", inRelease}, f.takeRequests())

	f.Publish("stable", f.dsc("hello", "1"))
	f.PublishRelease("proposed", archivetest.Release{Detached: true, Sources: []string{f.dsc("hello", "2")}})
	third, err := f.client.Read(t.Context(), suite, second)
	require.NoError(t, err)
	assert.NotEqual(t, first.SourcesDigest(), third.SourcesDigest())
	assert.Equal(t, first.Base.SourcesDigest(), third.Base.SourcesDigest(), "only signed again")
	assert.Equal(t, []string{"hello 2"}, names(f.sources(third)))
}

func TestStoredSnapshotWorksWithoutTheNetwork(t *testing.T) {
	f := newFixture(t)
	f.PublishRelease("stable", archivetest.Release{Binaries: []archivetest.Binary{libc}})
	f.Publish("proposed", f.dsc("hello", "0:1"))
	snap := f.snapshot(f.overlay("proposed"))
	require.NoError(t, f.client.Fetch(t.Context(), snap, f.sources(snap)[0]))
	depot := f.depot(snap)
	require.Equal(t, http.StatusOK, get(depot, "/0/"+libc.Path()).Code)
	f.server.Close()

	text, err := json.Marshal(snap)
	require.NoError(t, err)
	var stored *dists.Snapshot
	require.NoError(t, json.Unmarshal(text, &stored))
	assert.Equal(t, snap, stored)
	assert.Equal(t, []string{"hello 0:1"}, names(f.sources(stored)))
	assert.NoError(t, f.client.Fetch(t.Context(), stored, f.sources(stored)[0]))
	assert.Equal(t, http.StatusOK, get(f.depot(stored), "/0/"+libc.Path()).Code)
	require.Len(t, append(stored.Blobs(), depot.Blobs()...), 6)
	for _, sum := range append(stored.Blobs(), depot.Blobs()...) {
		assert.True(t, f.blobs.Has(sum))
	}
}

func TestReadRefusesTheWrongRelease(t *testing.T) {
	for want, fields := range map[string]map[string]string{
		"expired on 2020-01-02 03:04:05 UTC; use a current mirror": {"Valid-Until": "Thu, 02 Jan 2020 03:04:05 UTC"},
		"dated in the future":        {"Date": time.Now().AddDate(0, 0, 1).Format(time.RFC1123Z)},
		`another suite (Suite "sid"`: {"Suite": "sid", "Codename": "sid"},
		`Suite "stable-proposed"`:    {"Suite": "stable-proposed"},
		"in Valid-Until":             {"Valid-Until": "next week"},
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t)
			f.PublishRelease("stable", archivetest.Release{Fields: fields})
			_, err := f.client.Read(t.Context(), f.suite("stable"), nil)
			assert.ErrorIs(t, err, archive.ErrRefused)
			assert.ErrorContains(t, err, "suite stable: InRelease")
			assert.ErrorContains(t, err, want)
			assert.Len(t, f.takeRequests(), 1)
		})
	}
}

func TestExpiryIsCheckedAtEveryPollUnlessTurnedOff(t *testing.T) {
	f := newFixture(t)
	f.PublishRelease("stable", archivetest.Release{Fields: map[string]string{"Valid-Until": "Thu, 02 Jan 2020 03:04:05 UTC"}})
	lenient := f.suite("stable")
	lenient.CheckValidUntil = false
	_, err := f.client.Read(t.Context(), f.suite("stable"), f.snapshot(lenient))
	assert.ErrorContains(t, err, "check_valid_until = false")
}

func TestRollback(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable")
	old := f.Read(inRelease)
	f.Publish("stable")
	f.Publish("proposed")
	last := f.snapshot(f.overlay("proposed"))
	f.Write(inRelease, old)

	for _, suite := range []dists.Suite{f.suite("stable"), f.overlay("proposed")} {
		_, err := f.client.Read(t.Context(), suite, last)
		assert.ErrorIs(t, err, archive.ErrRefused)
		assert.ErrorContains(t, err, "suite stable: InRelease is refused: it was rolled back")
	}
	_, err := f.client.Read(t.Context(), f.Suite("stable"), last)
	assert.NoError(t, err, "an admin who changes the uri starts anew")
}

func TestAnUndatedReleaseCannotBeRolledBack(t *testing.T) {
	const release = "dists/stable/Release"
	f := newFixture(t)
	publish := func(label string, signed time.Time) {
		f.PublishRelease("stable", archivetest.Release{Detached: true, Fields: map[string]string{"Date": "", "Label": label}})
		var signature bytes.Buffer
		config := &packet.Config{Time: func() time.Time { return signed }}
		require.NoError(t, openpgp.DetachSign(&signature, f.Key, bytes.NewReader(f.Read(release)), config))
		f.Write(release+".gpg", signature.Bytes())
	}
	early := f.Key.PrimaryKey.CreationTime
	publish("new", early.Add(time.Minute))
	last := f.snapshot(f.suite("stable"))
	assert.Equal(t, early.Add(time.Minute).Unix(), last.Date.Unix())

	publish("old", early)
	_, err := f.client.Read(t.Context(), f.suite("stable"), last)
	assert.ErrorContains(t, err, "rolled back")

	publish("new", early)
	last.Signature = ""
	again, err := f.client.Read(t.Context(), f.suite("stable"), last)
	require.NoError(t, err)
	assert.Equal(t, last.Date, again.Date)
}

func TestValidUntilIsNotReadUnlessChecked(t *testing.T) {
	f := newFixture(t)
	f.PublishRelease("stable", archivetest.Release{Fields: map[string]string{"Valid-Until": "next week"}})
	suite := f.suite("stable")
	suite.CheckValidUntil = false
	assert.Equal(t, "stable", f.snapshot(suite).Codename)
}

func TestMirrorInMidSync(t *testing.T) {
	setUp := func(t *testing.T, byHash bool) (f *fixture, staleRelease, staleIndex []byte) {
		t.Helper()
		f = newFixture(t)
		f.Publish("stable", f.dsc("hello", "1"))
		staleRelease, staleIndex = f.Read(inRelease), f.Read(sourcesGz)
		f.PublishRelease("stable", archivetest.Release{Sources: []string{f.dsc("hello", "2")}, ByHash: byHash})
		return f, staleRelease, staleIndex
	}
	t.Run("stale index", func(t *testing.T) {
		f, _, stale := setUp(t, false)
		f.Write(sourcesGz, stale)
		_, err := f.client.Read(t.Context(), f.suite("stable"), nil)
		assert.ErrorIs(t, err, blob.ErrMismatch)
		assert.ErrorContains(t, err, "mid-sync")
	})
	t.Run("missing index", func(t *testing.T) {
		f, _, _ := setUp(t, false)
		require.NoError(t, os.Remove(f.Path(sourcesGz)))
		_, err := f.client.Read(t.Context(), f.suite("stable"), nil)
		assert.ErrorIs(t, err, archive.ErrUnavailable)
		assert.ErrorContains(t, err, "Sources.gz")
	})
	t.Run("stale index, but by hash", func(t *testing.T) {
		f, _, stale := setUp(t, true)
		f.Write(sourcesGz, stale)
		assert.Equal(t, []string{"hello 2"}, names(f.sources(f.snapshot(f.suite("stable")))))
	})
	t.Run("by hash promised and missing", func(t *testing.T) {
		f, _, _ := setUp(t, true)
		require.NoError(t, os.RemoveAll(f.Path("dists/stable/main/source/by-hash")))
		assert.Equal(t, []string{"hello 2"}, names(f.sources(f.snapshot(f.suite("stable")))))
	})
	t.Run("moves on between requests", func(t *testing.T) {
		f, stale, _ := setUp(t, false)
		f.misbehave(1, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(stale) })
		assert.Equal(t, []string{"hello 2"}, names(f.sources(f.snapshot(f.suite("stable")))))
	})
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"HTTP 429": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"HTTP 503": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"EOF":      func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") },
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t)
			f.Publish("stable")
			f.misbehave(4+3, answer)
			_, err := f.client.Read(t.Context(), f.suite("stable"), nil)
			assert.ErrorIs(t, err, archive.ErrUnavailable)
			assert.ErrorContains(t, err, want)
			assert.Len(t, f.takeRequests(), 4)
			f.snapshot(f.suite("stable"))
		})
	}
}

func TestSilentMirror(t *testing.T) {
	for name, flush := range map[string]bool{"before the header": false, "in the body": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.client.SetStallTimeout(20 * time.Millisecond)
			f.misbehave(4, func(w http.ResponseWriter, r *http.Request) {
				if flush {
					w.(http.Flusher).Flush()
				}
				<-r.Context().Done()
			})
			_, err := f.client.Read(t.Context(), f.suite("stable"), nil)
			assert.ErrorContains(t, err, "stalled")
		})
	}
}

func TestCancelledReadSaysSo(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.misbehave(1, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	_, err := f.client.Read(ctx, f.suite("stable"), nil)
	assert.ErrorIs(t, err, context.Canceled)
	assert.NotErrorIs(t, err, archive.ErrUnavailable)
}

func TestMistakesInASuite(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable")
	for want, spoil := range map[string]func(*dists.Suite){
		"check the suite's name and uri": func(s *dists.Suite) {
			s.Name, s.URI = "typo", strings.Replace(s.URI, "//", "//user:secret@", 1)
		},
		"not the name of a suite":     func(s *dists.Suite) { s.Name = "../stable" },
		"not the name of a component": func(s *dists.Suite) { s.Components = []string{"main contrib"} },
		`no component "contrib"`:      func(s *dists.Suite) { s.Components = []string{"main", "contrib"} },
		"is not supported":            func(s *dists.Suite) { s.URI = "file://relative/path" },
		"uri is malformed":            func(s *dists.Suite) { s.URI = "http://user:secret@[" },
		"write each sign as %XX":      func(s *dists.Suite) { s.URI = "http://user:secret/x@localhost" },
		"no such file":                func(s *dists.Suite) { s.Keyrings = []string{f.Path("absent.gpg")} },
		"form no loop":                func(s *dists.Suite) { s.Base = s },
	} {
		suite := f.suite("stable")
		spoil(&suite)
		_, err := f.client.Read(t.Context(), suite, nil)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}

	borrowed := f.suite("stable")
	borrowed.Components, borrowed.SkipMissingComponents = []string{"updates/main", "non-free-firmware"}, true
	assert.Equal(t, []string{"main"}, f.snapshot(borrowed).Components)
}
