package archivetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"lilygate/internal/blob"
	"lilygate/internal/debian/source"
)

const maintainer = "Test Archive <archive@example.org>"

// rules builds a package with nothing in it.
const rules = "#!/usr/bin/make -f\nclean build build-arch build-indep binary-indep:\nbinary binary-arch:\n" +
	"\tmkdir -p debian/tmp/DEBIAN && dpkg-gencontrol && dpkg-deb --root-owner-group --build debian/tmp ..\n"

// WriteSource writes a tiny native source package, which can be
// built, to a new temporary folder, and returns the path of its .dsc. files
// adds to its tree. The same arguments give the same bytes.
func WriteSource(tb testing.TB, name, version string, files map[string]string) string {
	tb.Helper()
	tree := map[string]string{
		"debian/control": fmt.Sprintf("Source: %s\nMaintainer: %s\n\nPackage: %[1]s\nArchitecture: any\nDescription: test package\n", name, maintainer),
		"debian/changelog": fmt.Sprintf("%s (%s) unstable; urgency=medium\n\n  * Test upload.\n\n -- %s  Thu, 01 Jan 2026 00:00:00 +0000\n",
			name, version, maintainer),
		"debian/rules": rules,
	}
	maps.Copy(tree, files)
	stem := name + "_" + source.WithoutEpoch(version)
	tarName, tarball := stem+".tar.gz", tarGz(tb, name+"/", tree)
	// Format 1.0 is the one that lets a native package have a Debian revision.
	dsc := fmt.Sprintf("Format: 1.0\nSource: %s\nBinary: %[1]s\nArchitecture: any\nVersion: %s\nMaintainer: %s\nChecksums-Sha256:\n%sFiles:\n %x %d %s\n",
		name, version, maintainer, checksumLine(blob.SHA256, tarName, tarball), md5.Sum(tarball), len(tarball), tarName)
	dir := tb.TempDir()
	write(tb, filepath.Join(dir, tarName), tarball)
	write(tb, filepath.Join(dir, stem+".dsc"), []byte(dsc))
	return filepath.Join(dir, stem+".dsc")
}

// Binary is a binary package.
type Binary struct {
	Name, Version, Architecture string
	Files                       map[string]string
	// Source is that of its name unless it is set.
	Source string
	Udeb   bool
}

// Path returns where the .deb lies, from the archive's root.
func (b Binary) Path() string {
	suffix := "deb"
	if b.Udeb {
		suffix = "udeb"
	}
	return fmt.Sprintf("pool/main/%s/%[1]s_%s_%s.%s", b.Name, source.WithoutEpoch(b.Version), b.Architecture, suffix)
}

// Deb returns the content of the .deb.
func (b Binary) Deb(tb testing.TB) []byte {
	tb.Helper()
	deb := []byte("!<arch>\n")
	add := func(name string, data []byte) {
		deb = fmt.Appendf(deb, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s", name, 0, 0, 0, 0o100644, len(data), data)
		if len(data)%2 == 1 {
			deb = append(deb, '\n')
		}
	}
	add("debian-binary", []byte("2.0\n"))
	add("control.tar.gz", tarGz(tb, "./", map[string]string{"control": b.control()}))
	add("data.tar.gz", tarGz(tb, "./", b.Files))
	return deb
}

func (b Binary) control() string {
	control := fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: %s\nMaintainer: %s\nDescription: test package\n",
		b.Name, b.Version, b.Architecture, maintainer)
	if b.Source != "" {
		control += "Source: " + b.Source + "\n"
	}
	return control
}

func tarGz(tb testing.TB, prefix string, files map[string]string) []byte {
	tb.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(files[name]))}
		if strings.HasPrefix(files[name], "#!") {
			header.Mode = 0o755
		}
		require.NoError(tb, w.WriteHeader(header))
		_, err := io.WriteString(w, files[name])
		require.NoError(tb, err)
	}
	require.NoError(tb, w.Close())
	return Compress(tb, out.Bytes(), ".gz")
}

// Compress packs data as a file with the extension .gz, .xz, .zst, .bz2, .lzma or .lz4.
func Compress(tb testing.TB, data []byte, extension string) []byte {
	tb.Helper()
	var out bytes.Buffer
	var w io.WriteCloser
	var err error
	switch extension {
	case ".gz":
		w = gzip.NewWriter(&out)
	case ".xz":
		w, err = xz.NewWriter(&out)
	case ".zst":
		w, err = zstd.NewWriter(&out)
	case ".lzma":
		w, err = lzma.NewWriter(&out)
	case ".lz4":
		w = lz4.NewWriter(&out)
	case ".bz2":
		// Go's library only reads this format.
		cmd := exec.CommandContext(tb.Context(), "bzip2")
		cmd.Stdin, cmd.Stdout = bytes.NewReader(data), &out
		require.NoError(tb, cmd.Run())
		return out.Bytes()
	default:
		tb.Fatalf("unknown compression %q", extension)
	}
	require.NoError(tb, err)
	_, err = w.Write(data)
	require.NoError(tb, err)
	require.NoError(tb, w.Close())
	return out.Bytes()
}

// Bomb returns a small compressed file that unpacks to one byte more than 1 GiB.
func Bomb(tb testing.TB, extension string) string {
	tb.Helper()
	zeros := func(size int) string { return string(Compress(tb, make([]byte, size), extension)) }
	return strings.Repeat(zeros(1<<20), 1<<10) + zeros(1)
}
