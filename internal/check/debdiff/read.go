package debdiff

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
	// maxParsedSize is the largest file that is looked into. A larger one is digested as it is.
	maxParsedSize = 512 << 20
	// maxNameLength is PATH_MAX.
	maxNameLength = 4096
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

var reader = sandbox.Jailed("manifest", readDebs)

func readDebs(dir string) (Manifest, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var manifest Manifest
	for _, file := range files {
		if file.IsDir() && "/"+file.Name() == path.Dir(build.SourceDir) {
			continue // The tree that the build left.
		}
		if !file.Type().IsRegular() {
			return nil, fmt.Errorf("%q is not a regular file", file.Name())
		}
		entries, err := readDeb(filepath.Join(dir, file.Name()), maxEntries-len(manifest))
		if err != nil {
			return nil, fmt.Errorf("%q: %w", file.Name(), err)
		}
		manifest = append(manifest, entries...)
	}
	return withoutDocumentation(manifest), nil
}

// deb gathers the entries of one binary package.
type deb struct {
	name    string
	entries []Entry
	room    int
}

func readDeb(file string, room int) ([]Entry, error) {
	d := deb{room: room}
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
		case max(len(header.Name), len(header.Linkname), len(header.Uname), len(header.Gname)) > maxNameLength:
			return fmt.Errorf("%.80q has a name of more than %d bytes", header.Name, maxNameLength)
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
			if entry.Content, err = d.readFile(entry.Path, archive, header.Size); err != nil {
				return fmt.Errorf("%q: %w", entry.Path, err)
			}
			contents[entry.Path] = entry.Content
		}
		d.entries = append(d.entries, entry)
	}
}

func (d *deb) readFile(name string, r io.Reader, size int64) (Content, error) {
	if size > maxParsedSize {
		hash := sha256.New()
		magic := make([]byte, len(objfile.ArchiveMagic))
		if _, err := io.ReadFull(io.TeeReader(r, hash), magic); err != nil {
			return Content{}, err
		}
		_, err := io.Copy(hash, r)
		return Content{Digest: digest.Key("large", string(digest.Sum(hash))), ELF: isMachineCode(magic)}, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return Content{}, err
	}
	if name == controlDir+"control" {
		var err error
		d.name, data, err = effectiveControl(data)
		return Content{Digest: digest.Of(data)}, err
	}
	return contentOf(data), nil
}
