package manifest

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/run/objfile"
)

const control = "Package: tree\nVersion: 1.0\nArchitecture: all\nInstalled-Size: 4\nDepends: root (= 1.0), soil (>= 11.0)\nDescription: a\n tree\n"

// packed returns the manifest of a real .deb, after a script has changed its files.
func packed(t *testing.T, script string) Manifest {
	t.Helper()
	data := made(t, control, `mkdir -p r/DEBIAN r/usr/bin r/usr/share/doc/tree r/usr/share/man; cp a.c r/DEBIAN/control; cd r
		echo a >usr/bin/tree; echo a >usr/share/doc/tree/README; mkdir usr/share/doc/tree/lib; echo a >usr/share/doc/tree/lib/rc
		ln -s ../share/doc/tree/link usr/bin/lib; ln -s lib usr/share/doc/tree/link
		`+script+"\ndpkg-deb -Znone --root-owner-group --build . ../out")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tree.deb"), data, 0o644))
	manifest, err := Walk(dir, nil)
	require.NoError(t, err)
	return manifest
}

func TestWhatCountsInADeb(t *testing.T) {
	plain := packed(t, "")
	assert.Equal(t, map[string]bool{"tree": true}, plain.Packages())
	for script, want := range map[string]string{
		`touch -d 2001-01-01 usr/bin/tree; echo sums >DEBIAN/md5sums`:         "",
		`sed -i 's/ 1\.0/ 1.10/; s/: 4/: 5/; s/^ tree/ bush/' DEBIAN/control`: "",
		`echo b >usr/share/doc/tree/README; echo b >usr/share/man/tree.1`:     "",
		`install -Dm644 /dev/null usr/share/lintian/overrides/tree`:           "",

		`install -Dm644 /dev/null usr/share/lintian/Tree.pm`: "added /usr/share/lintian/Tree.pm",
		`echo b >usr/bin/tree`:                               "modified /usr/bin/tree",
		`chmod u+s usr/bin/tree`:                             "modified /usr/bin/tree",
		`rm usr/bin/tree`:                                    "removed /usr/bin/tree",
		`ln usr/bin/tree usr/bin/twin`:                       "added /usr/bin/twin",
		`sed -i 's/11\.0/12.0/' DEBIAN/control`:              "modified DEBIAN/control",
		`echo 'Essential: yes' >>DEBIAN/control`:             "modified DEBIAN/control",
		`install /dev/null DEBIAN/postinst`:                  "added DEBIAN/postinst",
		`chmod +x usr/share/doc/tree/README`:                 "added /usr/share/doc/tree/README",
		`chmod g+s usr/share/doc/tree/README`:                "added /usr/share/doc/tree/README",
		`printf '\177ELF' | gzip >usr/share/man/x.1.gz`:      "added /usr/share/man/x.1.gz",
		`echo b >usr/share/doc/tree/lib/rc`:                  "modified /usr/share/doc/tree/lib/rc",
		`ln -s /etc usr/share/doc/tree/etc`:                  "added /usr/share/doc/tree/etc",
		`ln -sfn /usr/share/doc/tree/link usr/bin/lib`:       "modified /usr/bin/lib",
	} {
		var got []string
		for _, d := range Compare(plain, packed(t, script)) {
			got = append(got, string(d.How)+" "+d.Path)
		}
		assert.Equal(t, want, strings.Join(got, ", "), script)
	}
}

func TestABrokenDebIsAnError(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tree.deb"), []byte(objfile.ArchiveMagic), 0o644))
	_, err := Walk(dir, nil)
	assert.ErrorContains(t, err, `"tree.deb": dpkg-deb --ctrl-tarfile`)
}

func tarOf(tb testing.TB, headers ...tar.Header) []byte {
	tb.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, header := range headers {
		require.NoError(tb, w.WriteHeader(&header))
	}
	require.NoError(tb, w.Close())
	return out.Bytes()
}

func TestNoFileEscapesThroughTheDocumentation(t *testing.T) {
	data := tarOf(t,
		tar.Header{Name: "./usr/share/doc/../../../etc/a"},
		tar.Header{Name: "./usr/share/doc/up", Typeflag: tar.TypeSymlink, Linkname: "../../../etc"},
		tar.Header{Name: "./usr/share/doc/up/b"},
		tar.Header{Name: "./usr/share/doc/c"})
	d := deb{room: 4}
	require.NoError(t, d.readTar(bytes.NewReader(data), "/"))
	var kept []string
	for _, entry := range withoutDocumentation(d.entries) {
		kept = append(kept, entry.Path)
	}
	assert.Equal(t, []string{"/etc/a", "/usr/share/doc/up", "/usr/share/doc/up/b"}, kept)

	assert.ErrorContains(t, (&deb{room: 3}).readTar(bytes.NewReader(data), "/"), "more than 1000000 files")
	assert.ErrorContains(t, (&deb{room: 4, names: maxNames}).readTar(bytes.NewReader(data), "/"), "more than 256 MiB")
}

func TestCompareIsSymmetric(t *testing.T) {
	manifest := rapid.SliceOf(rapid.Custom(func(t *rapid.T) Entry {
		return Entry{Name: Name{Path: rapid.StringMatching(`/[a-d]`).Draw(t, "path")}, Mode: rapid.Int64Range(0, 1).Draw(t, "mode")}
	}))
	opposite := map[How]How{Added: Removed, Removed: Added, Modified: Modified}
	rapid.Check(t, func(t *rapid.T) {
		a, b := manifest.Draw(t, "a"), manifest.Draw(t, "b")
		assert.Empty(t, Compare(a, a))
		back := Compare(b, a)
		for i := range back {
			back[i].How = opposite[back[i].How]
		}
		assert.Equal(t, Compare(a, b), back)
	})
}

func BenchmarkLimitShippedFiles(b *testing.B) {
	const blockSize = 512
	header := tarOf(b, tar.Header{Name: "a/", Typeflag: tar.TypeDir})[:blockSize]
	thousand := bytes.Repeat(header, 1000)
	for b.Loop() {
		parts := []io.Reader{bytes.NewReader(header)}
		for range maxEntries / 1000 {
			parts = append(parts, bytes.NewReader(thousand))
		}
		d := deb{room: maxEntries}
		assert.ErrorContains(b, d.readTar(io.MultiReader(parts...), "/"), "more than 1000000 files")
	}
}

func FuzzReadTar(f *testing.F) {
	f.Add(tarOf(f, tar.Header{Name: "usr/share/doc/a", Typeflag: tar.TypeSymlink, Linkname: "a/a"}, tar.Header{Name: "b", Typeflag: tar.TypeLink, Linkname: "c"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		d := deb{room: maxEntries}
		_ = d.readTar(bytes.NewReader(data), "/") // The entries before a fault must be sound too.
		for _, entry := range withoutDocumentation(d.entries) {
			assert.False(t, entry.IsControl())
			assert.Equal(t, filepath.Clean(entry.Path), entry.Path)
		}
	})
}

func FuzzEffectiveControl(f *testing.F) {
	f.Add([]byte(control))
	f.Fuzz(func(t *testing.T, text []byte) {
		_, fields, err := effectiveControl(text)
		if err == nil {
			assert.NotRegexp(t, `(?mi)^installed-size:`, string(fields))
		}
	})
}

func BenchmarkLimitParsedFile(b *testing.B) {
	zeros, err := os.Open("/dev/zero")
	require.NoError(b, err)
	defer zeros.Close()
	const size = 512<<20 + 1
	read := func(last string) Content {
		file := io.MultiReader(strings.NewReader("\x7fELF"), io.LimitReader(zeros, size-5), strings.NewReader(last))
		content, _, err := new(deb).readFile("/usr/bin/large", file, size)
		require.NoError(b, err)
		return content
	}
	b.ReportAllocs()
	for b.Loop() {
		content := read("a")
		assert.True(b, content.ELF)
		assert.NotEqual(b, content.Digest, read("b").Digest)
	}
}
