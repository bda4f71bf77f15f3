package archive_test

import (
	"context"
	"crypto/sha512"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
)

func TestADSCIsCheckedAgainstAnIndexWithOtherSums(t *testing.T) {
	const tarball = "content"
	for sums, good := range map[string]bool{
		"Checksums-Sha256:\n " + string(digest.Of([]byte(tarball))) + " 7 a.tar.gz\n":            true,
		fmt.Sprintf("Checksums-Sha512:\n %x 7 a.tar.gz\n", sha512.Sum512([]byte(tarball))):       true,
		"Files:\n 9a0364b9e99bb480dd25e1f0284c8555 7 a.tar.gz\n":                                 true,
		"Checksums-Sha256:\n " + string(digest.Of([]byte("CONTENT"))) + " 7 a.tar.gz\n":          false,
		"Checksums-Sha256:\n " + string(digest.Of([]byte(tarball))) + " 8 a.tar.gz\n":            false,
		"Files:\n 9a0364b9e99bb480dd25e1f0284c8555 7 a.tar.gz\nChecksums-Sha1:\n 0 1 b.tar.gz\n": false,
		"": false,
	} {
		f := newFixture(t)
		stanza := []byte("Package: hello\nVersion: 1\nDirectory: my pool\nChecksums-Sha512:\n")
		for name, text := range map[string]string{"a.dsc": "Source: hello\nVersion: 1\n" + sums, "a.tar.gz": tarball} {
			f.Write("my pool/"+name, []byte(text))
			stanza = fmt.Appendf(stanza, " %x %d %s\n", sha512.Sum512([]byte(text)), len(text), name)
		}
		snap := f.publishIndex(string(stanza))
		err := f.client.Fetch(t.Context(), snap, f.sources(snap)[0])
		if good {
			assert.NoError(t, err, sums)
			continue
		}
		assert.ErrorIs(t, err, archive.ErrBadUpload, sums)
		assert.ErrorContains(t, err, "on purpose")
		assert.NotErrorIs(t, err, blob.ErrMismatch, "that is the mirror's fault")
	}
}

func TestAFileThatLeavesTheStoreIsNotTheUploadsFault(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable", f.dsc("hello", "1"))
	snap := f.snapshot(f.suite("stable"))
	pkg := f.sources(snap)[0]
	f.answer(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, ".tar.gz") {
			assert.NoError(t, os.Remove(f.blobs.Path(pkg.DSC().SHA256)))
		}
		return false
	})
	err := f.client.Fetch(t.Context(), snap, pkg)
	require.ErrorContains(t, err, "not in the file store")
	assert.NotErrorIs(t, err, archive.ErrBadUpload)
}

func TestAWorkerFetchesFromAFlatSHA512Archive(t *testing.T) {
	f := newFixture(t)
	f.PublishRelease("./", archivetest.Release{
		Sources: []string{f.dsc("hello", "1")}, Binaries: []archivetest.Binary{libc},
		Hashes: sha512Only, IndexHashes: sha512Only, ByHash: true,
	})
	snap := f.snapshot(f.suite("./"))
	pkg := f.sources(snap)[0]
	polled := pkg.Digest()

	blobs, err := blob.Open(t.TempDir())
	require.NoError(t, err)
	relay := func(ctx context.Context, e archive.Errand) archive.Answer {
		answer := f.client.Run(ctx, archive.Scope{Suites: []*dists.Snapshot{snap}}, e)
		require.NoError(t, answer.Err())
		data, err := os.ReadFile(f.blobs.Path(e.File.SHA256))
		require.NoError(t, err)
		require.NoError(t, blobs.PutExact(strings.NewReader(string(data)), e.File.SHA256, int64(len(data))))
		return answer
	}
	relay(t.Context(), archive.Errand{File: &archive.Wanted{SHA256: snap.Release}})
	worker := archive.NewRelayed(blobs, relay)
	require.NoError(t, worker.Fetch(t.Context(), snap.Veiled(), pkg))
	depot, err := worker.Depot(t.Context(), snap.Veiled(), "amd64")
	require.NoError(t, err)
	assert.Equal(t, libc.Deb(t), get(depot, "/0/./"+libc.Path()).Body.Bytes())
	assert.Equal(t, polled, f.sources(snap)[0].Digest())
}

func TestAnotherFormOfAnIndexIsTriedAfterAnyStatus(t *testing.T) {
	f := newFixture(t)
	text := f.stanza("hello", "1")
	f.PublishRelease("stable", archivetest.Release{Compression: "plain", Indexes: map[string]string{
		"main/source/Sources.xz": "unserved", "main/source/Sources": text,
	}})
	f.answer(func(w http.ResponseWriter, r *http.Request) bool {
		unserved := strings.HasSuffix(r.URL.Path, ".xz")
		if unserved {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return unserved
	})
	assert.Equal(t, []string{"hello 1"}, names(f.sources(f.snapshot(f.suite("stable")))))
}

func TestAnEmptyIndexIsNotAskedFor(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable")
	assert.Empty(t, f.sources(f.snapshot(f.suite("stable"))))
	assert.Equal(t, []string{inRelease}, f.takeRequests())
}
