package manifest

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/run/build"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/sandbox"
)

const (
	// maxEntries is several times the files of Debian's largest sources, TeX Live's among them.
	maxEntries = 1_000_000
	// maxNames bounds their names and link targets together, which compress to next to nothing and come back to the daemon.
	maxNames = 256 << 20
	// maxParsedSize is the largest file that is looked into. A larger one is digested as it is.
	maxParsedSize = 512 << 20
	// MaxNameLength is PATH_MAX.
	MaxNameLength = 4096
	timeout       = time.Hour

	debsDir = "/debs"
)

// Read makes the manifest of all the .debs of a build, in a sandbox.
func Read(ctx context.Context, b build.Builder, debs build.Debs) (Manifest, error) {
	spec := sandbox.Spec{
		Root: b.Base.Layers, Mounts: []sandbox.Mount{{Layer: debs.Layer, At: debsDir}},
		Limits: sandbox.Limits{Time: timeout},
	}
	manifest, err := reader.Call(ctx, b.Workshop.Sandbox, spec, debsDir)
	if err != nil {
		return nil, fmt.Errorf("list what %s ships: %w; look at its .debs with dpkg-deb", b.Package, err)
	}
	return manifest, nil
}

var reader = sandbox.Jailed("manifest", func(dir string) (Manifest, error) { return Walk(dir, nil) })

// Visitor is shown each regular file, unzipped, and without its package's name. The data is nil if it is too large to look into.
type Visitor func(entry Entry, data []byte)

// Walk makes the manifest of the .debs in a folder. It parses them, so it must run in a sandbox that has dpkg-deb.
func Walk(dir string, visit Visitor) (Manifest, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var manifest Manifest
	names := 0
	for _, file := range files {
		if file.IsDir() && "/"+file.Name() == path.Dir(build.SourceDir) {
			continue // The tree that the build left.
		}
		if !file.Type().IsRegular() {
			return nil, fmt.Errorf("%q is not a regular file", file.Name())
		}
		d := deb{room: maxEntries - len(manifest), names: names, visit: visit}
		entries, err := d.read(filepath.Join(dir, file.Name()))
		if err != nil {
			return nil, fmt.Errorf("%q: %w", file.Name(), err)
		}
		manifest, names = append(manifest, entries...), d.names
	}
	return withoutDocumentation(manifest), nil
}

// deb gathers the entries of one binary package.
type deb struct {
	name    string
	entries []Entry
	room    int
	// names counts the bytes of those of the build so far.
	names int
	visit Visitor
}

func (d *deb) read(file string) ([]Entry, error) {
	if err := d.unpack(file, "--ctrl-tarfile", controlDir); err != nil {
		return nil, err
	}
	if d.name == "" {
		return nil, errors.New("its control file names no package")
	}
	if err := d.unpack(file, "--fsys-tarfile", "/"); err != nil {
		return nil, err
	}
	for i := range d.entries {
		d.entries[i].Package = d.name
	}
	// md5sums repeats the content, documentation and build ids included.
	return slices.DeleteFunc(d.entries, func(e Entry) bool { return e.Path == controlDir+"md5sums" }), nil
}

// unpack leaves the container and its compression to dpkg, which will install it.
func (d *deb) unpack(file, part, prefix string) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cmd := exec.CommandContext(ctx, "/usr/bin/dpkg-deb", part, file)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err = d.readTar(out, prefix); err == nil {
		_, err = io.Copy(io.Discard, out)
	}
	if err != nil {
		cancel()
	}
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return fmt.Errorf("dpkg-deb %s: %w", part, err)
	}
	return nil
}

func (d *deb) readTar(r io.Reader, prefix string) error {
	place := func(name string) string { return prefix + path.Clean("/" + name)[1:] }
	contents := map[string]Content{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(d.entries) >= d.room:
			return fmt.Errorf("the build ships more than %d files", maxEntries)
		case max(len(header.Name), len(header.Linkname), len(header.Uname), len(header.Gname)) > MaxNameLength:
			return fmt.Errorf("%.80q has a name of more than %d bytes", header.Name, MaxNameLength)
		}
		d.names += len(header.Name) + len(header.Linkname) + len(header.Uname) + len(header.Gname)
		if d.names > maxNames {
			return fmt.Errorf("the names of the files that the build ships take more than %d MiB", maxNames>>20)
		}
		entry := Entry{
			Name: Name{Path: place(header.Name)}, Type: header.Typeflag, Mode: header.Mode, Link: header.Linkname,
			Owner: fmt.Sprintf("%q:%q %d:%d", header.Uname, header.Gname, header.Uid, header.Gid),
		}
		switch content, known := contents[place(header.Linkname)]; {
		case entry.Type == tar.TypeLink && known:
			entry.Type, entry.Link, entry.Content = tar.TypeReg, "", content
		case entry.Type == tar.TypeChar || entry.Type == tar.TypeBlock:
			entry.Link = fmt.Sprint(header.Devmajor, header.Devminor)
		case entry.Type != tar.TypeDir && entry.Type != tar.TypeSymlink:
			var data []byte
			if entry.Content, data, err = d.readFile(entry.Path, archive, header.Size); err != nil {
				return fmt.Errorf("%q: %w", entry.Path, err)
			}
			if d.visit != nil {
				d.visit(entry, data)
			}
			contents[entry.Path] = entry.Content
		}
		d.entries = append(d.entries, entry)
	}
}

func (d *deb) readFile(name string, r io.Reader, size int64) (Content, []byte, error) {
	if size > maxParsedSize {
		hash := sha256.New()
		magic := make([]byte, len(objfile.ArchiveMagic))
		if _, err := io.ReadFull(io.TeeReader(r, hash), magic); err != nil {
			return Content{}, nil, err
		}
		_, err := io.Copy(hash, r)
		return Content{Digest: digest.Key("large", string(digest.Sum(hash))), ELF: isMachineCode(magic)}, nil, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return Content{}, nil, err
	}
	if name == controlDir+"control" {
		var err error
		d.name, data, err = effectiveControl(data)
		return Content{Digest: digest.Of(data)}, data, err
	}
	content, data := contentOf(data)
	return content, data, nil
}
