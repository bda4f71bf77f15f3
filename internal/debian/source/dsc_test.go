package source_test

import (
	"crypto/sha512"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

const tarball = "not really a tarball"

var (
	tarballSum  = string(digest.Of([]byte(tarball)))
	tarballLine = " " + tarballSum + " 20 hello_1.0.tar.gz\n"
	sha512Field = fmt.Sprintf("Checksums-Sha512:\n %x 20 hello_1.0.tar.gz\n", sha512.Sum512([]byte(tarball)))
	cleanDSC    = "Source: hello\nVersion: 0:1.0\nBuild-Depends: a, b (>= 1)\nChecksums-Sha256:\n" + tarballLine
)

func newStore(tb testing.TB) *blob.Store {
	tb.Helper()
	blobs, err := blob.Open(tb.TempDir())
	require.NoError(tb, err)
	return blobs
}

func writeDSC(tb testing.TB, name, text string) string {
	tb.Helper()
	dir := tb.TempDir()
	require.NoError(tb, os.WriteFile(filepath.Join(dir, "hello_1.0.tar.gz"), []byte(tarball), 0o600))
	require.NoError(tb, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	return filepath.Join(dir, name)
}

func TestImportReadsEverySpelling(t *testing.T) {
	signed := string(archivetest.Clearsign(t, []byte(cleanDSC), archivetest.NewKey(t)))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanDSC)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":       cleanDSC,
		"signed":      signed,
		"signed CRLF": "\ufeff\r\n" + strings.ReplaceAll(signed, "\n", "\r\n"),
		"UTF-16":      utf16,
		"lower case":  strings.ToLower(cleanDSC),
		"upper sum":   strings.Replace(cleanDSC, tarballSum, strings.ToUpper(tarballSum), 1),
		"blank lines": "\n \n" + cleanDSC + "\n\t\n",
		"SHA-512 too": cleanDSC + sha512Field,
		"Latin-1":     "Maintainer: \xe9\n" + cleanDSC,
	} {
		t.Run(name, func(t *testing.T) {
			blobs := newStore(t)
			pkg, err := source.Import(writeDSC(t, "hello (1).DSC", text), blobs)
			require.NoError(t, err)
			assert.Equal(t, "hello 0:1.0", pkg.String())
			assert.Equal(t, []source.File{pkg.DSC(), {Name: "hello_1.0.tar.gz", Size: 20, SHA256: digest.Digest(tarballSum)}}, pkg.Files)
			assert.True(t, blobs.Has(pkg.Files[1].SHA256))
			relations, err := source.BuildRelations(pkg, blobs)
			require.NoError(t, err)
			assert.Equal(t, "Build-Depends: a, b (>= 1)\n", relations)
		})
	}
}

func TestImportTakesSHA512Alone(t *testing.T) {
	const head = "Source: hello\nVersion: 1.0\n"
	blobs := newStore(t)
	pkg, err := source.Import(writeDSC(t, "hello.dsc", head+sha512Field), blobs)
	require.NoError(t, err)
	assert.NoError(t, blobs.VerifyAs(pkg.Files[1].SHA256, digest.Digest(tarballSum)))

	forged := fmt.Sprintf("Checksums-Sha512:\n %x 20 hello_1.0.tar.gz\n", sha512.Sum512(nil))
	_, err = source.Import(writeDSC(t, "hello.dsc", head+forged), blobs)
	assert.ErrorIs(t, err, blob.ErrMismatch)
}

// Digests are stored, so the same entry must keep the one that it had.
func TestSHA512SumsLeaveADigestAsItWas(t *testing.T) {
	entry := "Package: hello\nVersion: 1\nChecksums-Sha256:\n" + tarballLine + " " + tarballSum + " 1 a.dsc\n"
	for _, text := range []string{entry, sha512Field + entry} {
		stanza, err := deb822.Parse([]byte(text))
		require.NoError(t, err)
		pkg, err := source.FromIndex(stanza)
		require.NoError(t, err)
		assert.Equal(t, digest.Key(tarballSum, tarballSum), pkg.Digest())
	}
}

func TestDpkgSourceUnpacksWhatAnEditorSaved(t *testing.T) {
	path := archivetest.WriteSource(t, "hello", "1:1.0-1", map[string]string{"hello.c": "int x;\n"})
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600))
	blobs, dir := newStore(t), t.TempDir()
	pkg, err := source.Import(path, blobs)
	require.NoError(t, err)
	assert.Equal(t, digest.Of(text), pkg.DSC().SHA256)

	for _, file := range pkg.Files {
		require.NoError(t, os.Link(blobs.Path(file.SHA256), filepath.Join(dir, file.Name)))
	}
	out, err := exec.CommandContext(t.Context(), "dpkg-source", "-x", filepath.Join(dir, pkg.DSC().Name), dir+"/tree").CombinedOutput()
	require.NoError(t, err, string(out))
	assert.FileExists(t, dir+"/tree/hello.c")
}

func TestImportRefuses(t *testing.T) {
	signed := string(archivetest.Clearsign(t, []byte(cleanDSC), archivetest.NewKey(t)))
	edit := func(old, replacement string) string { return strings.Replace(cleanDSC, old, replacement, 1) }
	for want, text := range map[string]string{
		"no fields":                       "",
		"no Source field":                 edit("Source", "Package"),
		"not a package name":              edit("hello", "../x"),
		"not a version":                   edit("0:1.0", "1 0"),
		"not a plain file name":           edit(" hello_", " ../hello_"),
		"other_1.0.tar.gz is missing":     edit(" hello_", " other_"),
		"does not match its checksum":     edit(tarballSum, string(digest.Of(nil))),
		"longer than the promised":        edit(" 20 ", " 19 "),
		"not a size":                      edit(" 20 ", " -1 "),
		"limit of 16 GiB":                 edit(" 20 ", " 9223372036854775807 "),
		"past the limit of 16 GiB":        edit(" 20 ", " 17179869184 "),
		"weaker sums are not trusted":     edit("Checksums-Sha256", "Files"),
		"2 .dsc files":                    edit(".tar.gz", ".dsc"),
		"listed twice":                    cleanDSC + tarballLine,
		"limit of 2048 files":             cleanDSC + strings.Repeat(tarballLine, source.MaxFiles),
		"missing from Checksums-Sha256":   cleanDSC + "Files:\n 00 1 extra.tar.gz\n",
		"limit of 4 MiB":                  cleanDSC + strings.Repeat("\n", source.MaxDSCSize),
		"text follows its signature":      signed + "Version: 2\n",
		`"-----BEGIN PGP SIGNED MESSAGE-`: cleanDSC + signed,
		"damaged or cut short":            signed[:len(signed)-40],
	} {
		t.Run(want, func(t *testing.T) {
			path := writeDSC(t, "hello.dsc", text)
			_, err := source.Import(path, newStore(t))
			assert.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, path)
		})
	}
}

func TestImportDoesNotWaitOnAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hello.dsc")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	_, err := source.Import(path, newStore(t))
	assert.ErrorContains(t, err, "not a regular file")
}

func TestBuildRelations(t *testing.T) {
	relations := func(fields string) (string, error) {
		blobs := newStore(t)
		pkg, err := source.Import(writeDSC(t, "hello.dsc", cleanDSC+fields), blobs)
		require.NoError(t, err)
		return source.BuildRelations(pkg, blobs)
	}
	got, err := relations("build-conflicts-arch: old\nBuild-Depends-Arch:\nBuild-Depends-Indep:\n foo(>= 1.0) [!i386]\n\t<!nodoc>,\n bar:native | baz ,\n")
	require.NoError(t, err)
	assert.Equal(t, "Build-Depends: a, b (>= 1)\n"+
		"Build-Depends-Indep: foo(>= 1.0) [!i386] <!nodoc>, bar:native | baz\n"+
		"Build-Conflicts-Arch: old\n", got)

	_, err = relations("Build-Conflicts: $(true)\n")
	assert.ErrorContains(t, err, `"$(true)" is not a package relation`)
}

func requireSafe(t *testing.T, pkg source.Package) {
	t.Helper()
	require.NotEmpty(t, pkg.DSC().Name)
	require.NotContains(t, pkg.Name+pkg.Version, "/")
	for _, file := range pkg.Files {
		require.Equal(t, file.Name, filepath.Base(file.Name))
		require.True(t, filepath.IsLocal(filepath.Join(pkg.Directory, file.Name)))
	}
}

func FuzzImport(f *testing.F) {
	f.Add(cleanDSC)
	f.Add("Source: hello\nVersion: 1.0\n" + sha512Field)
	f.Add(string(archivetest.Clearsign(f, []byte(cleanDSC), archivetest.NewKey(f))))
	blobs, path := newStore(f), writeDSC(f, "hello.dsc", "")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		pkg, err := source.Import(path, blobs)
		if err != nil {
			require.Less(t, len(err.Error()), 2000)
			return
		}
		requireSafe(t, pkg)
		require.NoError(t, source.CheckDSC(pkg, blobs))
	})
}

func FuzzFromIndex(f *testing.F) {
	f.Add(fmt.Sprintf("Package: hello\nVersion: 1\nDirectory: pool/h\nChecksums-Sha256:\n%s %s 1 a.dsc\n", tarballLine, tarballSum))
	f.Add(fmt.Sprintf("Package: hello\nVersion: 1\n%sChecksums-Sha256:\n %s 1 a.dsc\n", sha512Field, tarballSum))
	f.Fuzz(func(t *testing.T, text string) {
		stanza, _ := deb822.Parse([]byte(text))
		if pkg, err := source.FromIndex(stanza); err == nil {
			requireSafe(t, pkg)
		}
	})
}
