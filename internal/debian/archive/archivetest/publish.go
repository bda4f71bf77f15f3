package archivetest

import (
	"bytes"
	"cmp"
	"crypto/sha512"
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
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
)

// Release is the content of a suite, and how it is published. All of it goes
// in the component main, unless the suite's name ends in a slash, and so is that
// of a flat repository.
type Release struct {
	// Sources are the paths of .dsc files.
	Sources []string
	// Binaries are packages to make and list.
	Binaries []Binary
	// Indexes adds or replaces indexes by their unpacked text, such as "main/source/Sources".
	Indexes map[string]string
	// Fields adds or replaces fields of the Release file; "" removes one.
	Fields map[string]string
	// Compression is ".gz" (the default), ".xz", ".zst", ".bz2", ".lzma", ".lz4" or "plain".
	Compression string
	// Hashes are the sums in the Release file, and IndexHashes those in Sources and Packages. Both default to SHA-256.
	Hashes, IndexHashes []blob.Hash
	// Edit, if set, rewrites the Release file before it is signed.
	Edit   func(text string) string
	ByHash bool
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
	flat := strings.HasSuffix(suite, "/")
	indexes, architectures := a.addPackages(suite, r)
	for name := range r.Indexes {
		// An index that is given packed takes the place of the one that would be made.
		delete(indexes, strings.TrimSuffix(name, path.Ext(name)))
	}
	maps.Copy(indexes, r.Indexes)

	a.date = a.date.Add(time.Second)
	fields := map[string]string{"Date": a.date.UTC().Format(time.RFC1123), "Architectures": strings.Join(architectures, " ")}
	folder := path.Join(".", suite)
	if !flat {
		fields["Suite"], fields["Codename"], fields["Components"] = suite, suite, "main"
		folder = path.Join("dists", suite)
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
	files := map[string][]byte{}
	for name, index := range indexes {
		maps.Copy(files, a.addIndex(folder, name, []byte(index), r))
	}
	for _, hash := range orSHA256(r.Hashes) {
		fmt.Fprintf(&text, "%s:\n", hash)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			text.WriteString(checksumLine(hash, name, files[name]))
		}
	}
	signed := text.String()
	if r.Edit != nil {
		signed = r.Edit(signed)
	}
	a.sign(folder, []byte(signed), r)
}

// addPackages writes the packages' files, and returns the text of each index.
func (a *Archive) addPackages(suite string, r Release) (indexes map[string]string, architectures []string) {
	flat := strings.HasSuffix(suite, "/")
	sources, directory := "main/source/Sources", ""
	if flat {
		sources, directory = "Sources", path.Join(".", suite)
	}
	indexes, architectures = map[string]string{sources: ""}, []string{"source"}
	for _, dsc := range r.Sources {
		indexes[sources] += a.addSource(dsc, directory, orSHA256(r.IndexHashes)) + "\n"
	}
	for _, binary := range r.Binaries {
		packages, file := "main/binary-"+binary.Architecture+"/Packages", binary.Path()
		if flat {
			packages, file = "Packages", "./"+file
		}
		indexes[packages] += a.addBinary(binary, file, orSHA256(r.IndexHashes)) + "\n"
		architectures = append(architectures, binary.Architecture)
	}
	slices.Sort(architectures)
	return indexes, slices.Compact(architectures)
}

// addIndex writes an index, and returns its forms for the Release file. Like
// Debian, it lists the unpacked form of a packed index without serving it.
func (a *Archive) addIndex(folder, name string, data []byte, r Release) map[string][]byte {
	forms := map[string][]byte{name: data}
	if extension := cmp.Or(r.Compression, ".gz"); extension != "plain" {
		name, data = name+extension, Compress(a.t, data, extension)
		forms[name] = data
	}
	a.Write(path.Join(folder, name), data)
	for _, hash := range orSHA256(r.Hashes) {
		if r.ByHash {
			a.Write(path.Join(folder, path.Dir(name), "by-hash", string(hash), sum(hash, data)), data)
		}
	}
	return forms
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
	return a.addSource(dscPath, "", orSHA256(nil))
}

func (a *Archive) addSource(dscPath, directory string, hashes []blob.Hash) string {
	a.t.Helper()
	blobs, err := blob.Open(filepath.Join(filepath.Dir(a.Dir), "uploads"))
	require.NoError(a.t, err)
	pkg, err := source.Import(dscPath, blobs)
	require.NoError(a.t, err)
	directory = cmp.Or(directory, path.Join("pool/main", pkg.Name, pkg.Digest().Short()))
	stanza := fmt.Appendf(nil, "Package: %s\nVersion: %s\nDirectory: %s\n", pkg.Name, pkg.Version, directory)
	for _, hash := range hashes {
		stanza = fmt.Appendf(stanza, "Checksums-Sha%s:\n", strings.TrimPrefix(string(hash), "SHA"))
		for _, file := range pkg.Files {
			data := read(a.t, blobs.Path(file.SHA256))
			a.Write(path.Join(directory, file.Name), data)
			stanza = append(stanza, checksumLine(hash, file.Name, data)...)
		}
	}
	fields := dscField.FindAllString(string(read(a.t, dscPath)), -1)
	return strings.Replace(string(stanza), "\n", "\n"+strings.Join(fields, ""), 1)
}

func (a *Archive) addBinary(b Binary, file string, hashes []blob.Hash) string {
	data := b.Deb(a.t)
	a.Write(file, data)
	stanza := fmt.Appendf(nil, "%sFilename: %s\nSize: %d\n", b.control(), file, len(data))
	for _, hash := range hashes {
		stanza = fmt.Appendf(stanza, "%s: %s\n", hash, sum(hash, data))
	}
	return string(stanza)
}

func orSHA256(hashes []blob.Hash) []blob.Hash {
	if hashes == nil {
		return []blob.Hash{blob.SHA256}
	}
	return hashes
}

func sum(hash blob.Hash, data []byte) string {
	if hash == blob.SHA512 {
		return fmt.Sprintf("%x", sha512.Sum512(data))
	}
	return string(digest.Of(data))
}

func checksumLine(hash blob.Hash, name string, data []byte) string {
	return fmt.Sprintf(" %s %d %s\n", sum(hash, data), len(data), name)
}
