package stamp

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/manifest"
	"lilygate/internal/run/sandbox"
)

//go:embed scripts
var scripts embed.FS

var own = chroot.LoadScripts(scripts)

// maxTarballSize bounds the restamped tree, compressed. It is as much as a step may print.
const maxTarballSize = 256 << 20

// errAwakened says that OLD builds into something else under NEW's stamps.
var errAwakened = errors.New("the new version number changes which code or files the old source builds")

// Restamped builds OLD once more, with NEW's stamps, and returns the manifest of
// that build, which serves nothing else. genuine is the manifest of OLD as it is.
func Restamped(ctx context.Context, older build.Builder, env chroot.Chroot, genuine manifest.Manifest, stamps Stamps) (manifest.Manifest, error) {
	var err error
	if older.Package, err = restampedSource(ctx, older, stamps); err != nil {
		return nil, err
	}
	debs, err := older.Genuine(ctx, env)
	if err != nil {
		return nil, err
	}
	restamped, err := manifest.Read(ctx, older, debs)
	if err != nil {
		return nil, err
	}
	// Code that lay in OLD waiting for this version is in both builds, and was never vetted.
	if !manifest.SameOutline(genuine, restamped) {
		return nil, errAwakened
	}
	return restamped, nil
}

// restampedSource makes a source package, so that the very steps that built
// both sides build it too. It is cached, since its tarball holds the time of day.
func restampedSource(ctx context.Context, b build.Builder, stamps Stamps) (source.Package, error) {
	files := b.Files()
	args := []string{path.Join(sandbox.FilesDir, b.Package.DSC().Name)}
	key := []string{"restamp", own.Digest, string(b.Package.Digest())}
	for i, name := range slices.Sorted(maps.Keys(stamps.Files)) {
		files["stamped-"+strconv.Itoa(i)] = sandbox.File{Data: []byte(stamps.Files[name])}
		args, key = append(args, name), append(key, name, stamps.Files[name])
	}
	pack := func(sandbox.Layer) (tarball source.File, err error) {
		reader, writer := io.Pipe()
		var storing errgroup.Group
		storing.Go(func() (err error) {
			tarball.SHA256, tarball.Size, err = b.Workshop.Blobs.Put(reader, maxTarballSize)
			reader.CloseWithError(err)
			return err
		})
		spec := sandbox.Spec{Root: b.Base.Layers, Files: own.With(files), Stdout: writer}
		_, err = b.Workshop.Run(ctx, "giving "+b.Package.String()+" the new version's stamps", spec, chroot.Script("restamp.sh", args...))
		writer.CloseWithError(err)
		err = cmp.Or(storing.Wait(), err)
		if limit, past := errors.AsType[*sandbox.LimitError](err); past && strings.HasPrefix(limit.What, "printed") {
			err = fmt.Errorf("the tree is larger than the limit of %d MiB compressed: %w", maxTarballSize>>20, err)
		}
		return tarball, err
	}
	_, tarball, err := sandbox.Cached(ctx, b.Workshop.Sandbox, digest.Key(key...), pack)
	if err == nil && !b.Workshop.Blobs.Has(tarball.SHA256) {
		// No record names the tarball, so it may have been collected.
		tarball, err = pack("")
	}
	if err != nil {
		return source.Package{}, err
	}
	// The packages of the architecture all are built in a system that is made from these.
	relations, err := source.BuildRelations(b.Package, b.Workshop.Blobs)
	if err != nil {
		return source.Package{}, err
	}
	tarball.Name = "restamped_1.tar.gz"
	text := fmt.Appendf(nil, "Format: 1.0\nSource: restamped\nVersion: 1\nChecksums-Sha256:\n %s %d %s\nFiles:\n %s %[2]d %[3]s\n",
		tarball.SHA256, tarball.Size, tarball.Name, strings.Repeat("0", md5Digits))
	text = append(text, relations...)
	dsc := source.File{Name: "restamped_1.dsc", Size: int64(len(text)), SHA256: digest.Of(text)}
	pkg := source.Package{Name: b.Package.Name, Version: b.Package.Version + " with the new stamps", Files: []source.File{dsc, tarball}}
	return pkg, b.Workshop.Blobs.PutExact(bytes.NewReader(text), dsc.SHA256, dsc.Size)
}

// md5Digits is the length of a sum that dpkg-source wants to see, and is told not to check.
const md5Digits = 32
