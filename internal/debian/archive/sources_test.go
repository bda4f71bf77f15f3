package archive_test

import (
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/digest"
)

func (f *fixture) stanza(name, version string) string {
	f.t.Helper()
	return f.AddSource(f.dsc(name, version))
}

func TestEverySpellingOfAnIndexReadsTheSame(t *testing.T) {
	f := newFixture(t)
	clean := f.stanza("aa", "1") + "\n" + f.stanza("bb", "2")
	want := f.sources(f.publishIndex(clean))
	require.Len(t, want, 2)
	for name, text := range map[string]string{
		"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":     "\ufeff" + clean,
		"lower-case fields":   strings.ToLower(clean),
		"upper-case sums":     regexp.MustCompile(`[0-9a-f]{64}`).ReplaceAllStringFunc(clean, strings.ToUpper),
		"separator of blanks": strings.Replace(clean, "\n\n", "\n \t\n", 1),
		"more blank lines":    "\n\n" + strings.Replace(clean, "\n\n", "\n\n\n\n", 1) + "\n\n",
		"no last newline":     strings.TrimSpace(clean),
		"Package not first":   strings.ReplaceAll(clean, "Package:", "Section: libs\nPackage:"),
		"tabs":                strings.ReplaceAll(clean, " ", "\t"),
		"dotted directory":    strings.ReplaceAll(clean, "Directory: ", "Directory: ./"),
		"MD5 sums as well":    clean + "Files:\n d41d8cd98f00b204e9800998ecf8427e 0 bb_2.dsc\n",
		"listed twice":        clean + "\n" + clean,
	} {
		assert.Equal(t, want, f.sources(f.publishIndex(text)), name)
	}
}

func TestSourcesListsShippedVersionsOldestFirst(t *testing.T) {
	f := newFixture(t)
	snap := f.publishIndex(strings.Join([]string{
		f.stanza("libb", "1:1"), f.stanza("libb", "10"), f.stanza("libb", "9"),
		f.stanza("libb", "8") + "Extra-Source-Only: yes\n", f.stanza("liba", "1"), f.stanza("other", "1"),
	}, "\n"))
	packages, err := f.client.Sources(t.Context(), snap, func(name string) bool { return strings.HasPrefix(name, "lib") })
	require.NoError(t, err)
	assert.Equal(t, []string{"liba 1", "libb 9", "libb 10", "libb 1:1"}, names(packages))
}

func TestSameVersionWithOtherContentIsAnotherPackage(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable", f.dsc("hello", "1"))
	f.Publish("proposed", archivetest.WriteSource(t, "hello", "1", map[string]string{"new.c": ""}))
	snap := f.snapshot(f.overlay("proposed"))
	require.Len(t, f.sources(snap), 1, "an overlay lists nothing of its base")
	assert.NotEqual(t, f.sources(snap.Base)[0].Digest(), f.sources(snap)[0].Digest())
}

func TestMalformedStanzaHidesNoOther(t *testing.T) {
	f := newFixture(t)
	bad := f.stanza("bad", "1")
	for want, stanza := range map[string]string{
		"not a plain file name":   strings.Replace(bad, " bad_1.tar", " ../bad_1.tar", 1),
		"not a plain relative":    strings.Replace(bad, "pool/", "pool/../../", 1),
		"not a version":           strings.Replace(bad, "Version: 1\n", "", 1),
		"weaker sums":             strings.Replace(bad, "Checksums-Sha256", "Files", 1),
		"0 .dsc files":            strings.Replace(bad, ".dsc", ".txt", 1),
		`"\x1b[2Jxxx`:             bad + "\x1b[2J" + strings.Repeat("x", 100_000) + "\n",
		`"Package" appears twice`: "Package: unwatched\n" + bad,
	} {
		snap := f.publishIndex(f.stanza("aa", "1") + "\n" + stanza + "\n" + stanza + "\n" + f.stanza("zz", "1"))

		packages, err := f.client.Sources(t.Context(), snap, func(name string) bool { return name != "unwatched" })
		assert.Equal(t, []string{"aa 1", "zz 1"}, names(packages))
		require.ErrorContains(t, err, want)
		assert.Less(t, len(err.Error()), 500)
		uploads, err := f.client.Uploads(t.Context(), snap, func(name string) bool { return name == "bad" }, nil)
		require.NoError(t, err)
		require.Len(t, uploads, 1)
		assert.Contains(t, uploads[0].Unreadable, want)

		packages, err = f.client.Sources(t.Context(), snap, func(name string) bool { return name == "zz" })
		assert.NoError(t, err)
		assert.Len(t, packages, 1)
	}
}

func TestDamagedIndexIsNotAShortList(t *testing.T) {
	for _, compression := range []string{".xz", ".gz", ".zst", ".bz2", ".lzma", ".lz4"} {
		f := newFixture(t)
		packed := archivetest.Compress(t, []byte(f.stanza("hello", "1")+"\n"), compression)
		f.PublishRelease("stable", archivetest.Release{
			Compression: "plain", Indexes: map[string]string{"main/source/Sources" + compression: string(packed[:len(packed)-2])},
		})
		packages, err := f.client.Sources(t.Context(), f.snapshot(f.suite("stable")), everything)
		assert.ErrorContains(t, err, "unpack main/source/Sources"+compression)
		assert.Empty(t, packages)
	}
}

func TestHostWithoutXZ(t *testing.T) {
	f := newFixture(t)
	f.PublishRelease("stable", archivetest.Release{Sources: []string{f.dsc("hello", "1")}, Compression: ".xz"})
	t.Setenv("PATH", t.TempDir())
	_, err := f.client.Sources(t.Context(), f.snapshot(f.suite("stable")), everything)
	assert.ErrorContains(t, err, "install xz-utils")
}

func TestFetch(t *testing.T) {
	f := newFixture(t)
	f.Publish("stable", f.dsc("hello", "1"))
	snap := f.snapshot(f.suite("stable"))
	pkg := f.sources(snap)[0]
	tarball := path.Join(pkg.Directory, "hello_1.tar.gz")
	good := f.Read(tarball)

	require.NoError(t, os.Remove(f.Path(tarball)))
	err := f.client.Fetch(t.Context(), snap, pkg)
	assert.ErrorIs(t, err, archive.ErrUnavailable)
	assert.ErrorContains(t, err, "hello_1.tar.gz is not available: HTTP 404")

	forged := make([]byte, len(good))
	f.Write(tarball, forged)
	assert.ErrorIs(t, f.client.Fetch(t.Context(), snap, pkg), blob.ErrMismatch)
	assert.False(t, f.blobs.Has(digest.Of(forged)))

	f.Write(tarball, good)
	f.takeRequests()
	require.NoError(t, f.client.Fetch(t.Context(), snap, pkg))
	require.NoError(t, f.client.Fetch(t.Context(), snap, pkg))
	assert.Equal(t, []string{tarball}, f.takeRequests())
	assert.True(t, f.blobs.Has(digest.Of(good)))
}

func TestFetchChecksTheDSCAgainstTheIndex(t *testing.T) {
	f := newFixture(t)
	stanza := f.stanza("hello", "1")
	for want, text := range map[string]string{
		`the index says "other 1"`:        strings.Replace(stanza, "Package: hello", "Package: other", 1),
		`the index says "hello 2"`:        strings.Replace(stanza, "Version: 1", "Version: 2", 1),
		`about the file "hello_1.tar.gz"`: strings.Replace(stanza, "hello_1.tar.gz", "hello_1.tar.xz", 1),
		`about the file "extra.tar"`:      stanza + " " + string(digest.Of(nil)) + " 0 extra.tar\n",
	} {
		snap := f.publishIndex(text)
		assert.ErrorContains(t, f.client.Fetch(t.Context(), snap, f.sources(snap)[0]), want)
	}
}
