package archivetest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/digest"
	"lilygate/internal/source"
)

// Release is the content of a suite, and how it is published. All of it goes
// in the component main.
type Release struct {
	// Sources are the paths of .dsc files.
	Sources []string
	// Binaries are packages to make and list.
	Binaries []Binary
	// Indexes adds or replaces indexes by their unpacked text, such as "main/source/Sources".
	Indexes map[string]string
	// Fields adds or replaces fields of the Release file; "" removes one.
	Fields map[string]string
	// Compression is ".gz" (the default), ".xz", ".zst", ".bz2" or "plain".
	Compression string
	ByHash      bool
	// Detached publishes Release and Release.gpg in place of InRelease.
	Detached bool
	// Signers sign in place of the archive's key.
	Signers []*openpgp.Entity
}

// Publish makes the given .dsc files all that a source-only suite holds, and
// signs it with a later date than before.
func (a *Archive) Publish(suite string, dscPaths ...string) {
	a.t.Helper()
	a.PublishRelease(suite, Release{Sources: dscPaths})
}

// PublishRelease is Publish with every choice open.
func (a *Archive) PublishRelease(suite string, r Release) {
	a.t.Helper()
	indexes := map[string]string{"main/source/Sources": ""}
	for _, dsc := range r.Sources {
		indexes["main/source/Sources"] += a.AddSource(dsc) + "\n"
	}
	architectures := []string{"source"}
	for _, binary := range r.Binaries {
		indexes["main/binary-"+binary.Architecture+"/Packages"] += a.addBinary(binary) + "\n"
		architectures = append(architectures, binary.Architecture)
	}
	maps.Copy(indexes, r.Indexes)

	a.date = a.date.Add(time.Second)
	fields := map[string]string{
		"Suite": suite, "Codename": suite, "Components": "main", "Date": a.date.UTC().Format(time.RFC1123),
		"Architectures": strings.Join(slices.Compact(slices.Sorted(slices.Values(architectures))), " "),
	}
	if r.ByHash {
		fields["Acquire-By-Hash"] = "yes"
	}
	maps.Copy(fields, r.Fields)
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name] != "" {
			fmt.Fprintf(&text, "%s: %s\n", name, fields[name])
		}
	}
	text.WriteString("SHA256:\n")
	folder := path.Join("dists", suite)
	for _, name := range slices.Sorted(maps.Keys(indexes)) {
		text.WriteString(a.addIndex(folder, name, []byte(indexes[name]), r))
	}
	a.sign(folder, text.Bytes(), r)
}

// addIndex writes an index, and returns its lines for the Release file. Like
// Debian, it lists the unpacked form of a packed index without serving it.
func (a *Archive) addIndex(folder, name string, data []byte, r Release) string {
	lines := checksumLine(name, data)
	if extension := cmp.Or(r.Compression, ".gz"); extension != "plain" {
		name, data = name+extension, Compress(a.t, data, extension)
		lines += checksumLine(name, data)
	}
	a.Write(path.Join(folder, name), data)
	if r.ByHash {
		a.Write(path.Join(folder, path.Dir(name), "by-hash/SHA256", string(digest.Of(data))), data)
	}
	return lines
}

func (a *Archive) sign(folder string, text []byte, r Release) {
	signers := r.Signers
	if signers == nil {
		signers = []*openpgp.Entity{a.Key}
	}
	stale := []string{"Release", "Release.gpg"}
	if r.Detached {
		var signatures bytes.Buffer
		for _, key := range signers {
			require.NoError(a.t, openpgp.ArmoredDetachSign(&signatures, key, bytes.NewReader(text), nil))
			signatures.WriteByte('\n')
		}
		a.Write(folder+"/Release", text)
		a.Write(folder+"/Release.gpg", signatures.Bytes())
		stale = []string{"InRelease"}
	} else {
		a.Write(folder+"/InRelease", Clearsign(a.t, text, signers...))
	}
	for _, name := range stale {
		require.NoError(a.t, os.RemoveAll(a.Path(path.Join(folder, name))))
	}
}

var dscField = regexp.MustCompile(`(?m)^(Binary|Build-Depends): .*\n`)

// AddSource copies a source package to the pool, and returns its stanza for a
// Sources index. Each upload has a folder of its own, so two suites can hold
// different content under one version.
func (a *Archive) AddSource(dscPath string) string {
	a.t.Helper()
	blobs, err := blob.Open(filepath.Join(filepath.Dir(a.Dir), "uploads"))
	require.NoError(a.t, err)
	pkg, err := source.Import(dscPath, blobs)
	require.NoError(a.t, err)
	directory := path.Join("pool/main", pkg.Name, pkg.Digest().Short())
	stanza := fmt.Appendf(nil, "Package: %s\nVersion: %s\nDirectory: %s\nChecksums-Sha256:\n", pkg.Name, pkg.Version, directory)
	for _, file := range pkg.Files {
		data := read(a.t, blobs.Path(file.SHA256))
		a.Write(path.Join(directory, file.Name), data)
		stanza = append(stanza, checksumLine(file.Name, data)...)
	}
	fields := dscField.FindAllString(string(read(a.t, dscPath)), -1)
	return strings.Replace(string(stanza), "\n", "\n"+strings.Join(fields, ""), 1)
}

func (a *Archive) addBinary(b Binary) string {
	data := b.Deb(a.t)
	a.Write(b.Path(), data)
	return fmt.Sprintf("%sFilename: %s\nSize: %d\nSHA256: %s\n", b.control(), b.Path(), len(data), digest.Of(data))
}

func checksumLine(name string, data []byte) string {
	return fmt.Sprintf(" %s %d %s\n", digest.Of(data), len(data), name)
}
