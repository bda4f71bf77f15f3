package tarball

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// revision sorts before any that a maintainer would give the same tarball.
const revision = "0~lilygate1"

// pack makes a source package of the downloaded archives, unless it has met
// them before.
func (p *prober) pack(ctx context.Context, download sandbox.Layer, fetched scan) (Release, error) {
	var epoch string
	if number, _, found := strings.Cut(p.shipped.Version, ":"); found {
		epoch = number + ":"
	}
	args := []string{p.shipped.Name, epoch, fetched.version, revision}
	for _, archive := range fetched.archives {
		if archive.component != "" {
			args = append(args, archive.component)
		}
		args = append(args, archive.name)
	}
	layer, release, err := sandbox.Cached(ctx, p.workshop.Sandbox, packKey(p.shipped, fetched), func(layer sandbox.Layer) (Release, error) {
		spec := sandbox.Spec{Root: p.tools.Layers, Mounts: []sandbox.Mount{
			{Layer: p.packaging, At: "/shipped"}, {Layer: download, At: "/download"}, output(layer),
		}}
		step := fmt.Sprintf("packing upstream's %s %s", p.shipped.Name, fetched.version)
		answer, _, err := p.run(ctx, step, spec, chroot.Script("pack.sh", args...))
		if err != nil {
			return Release{}, err
		}
		return parseRelease(p.shipped.Name, answer)
	})
	if err != nil {
		return Release{}, err
	}
	// Not part of the cached step, since the blob store is cleared out on its own.
	for _, file := range release.Package.Files {
		if err := p.export(ctx, layer, file); err != nil {
			return Release{}, fmt.Errorf("store %s: %w", file.Name, err)
		}
	}
	return release, source.CheckDSC(release.Package, p.workshop.Blobs)
}

// packKey leaves out the chroot, so that a newer dpkg does not make a vetted
// tarball look new.
func packKey(shipped source.Package, fetched scan) digest.Digest {
	parts := []string{"upstream", own.Digest, string(shipped.Digest()), fetched.version}
	for _, archive := range fetched.archives {
		parts = append(parts, archive.component, string(archive.sum))
	}
	return digest.Key(parts...)
}

// parseRelease reads the output of pack.sh.
func parseRelease(name, answer string) (Release, error) {
	release := Release{
		Package: source.Package{Name: name, Version: strings.Join(values(answer, "version"), " ")},
		Dropped: values(answer, "dropped"),
	}
	if i := slices.IndexFunc(release.Dropped, func(patch string) bool {
		return len(patch) > maxNameLength || strings.ContainsFunc(patch, unicode.IsControl)
	}); i >= 0 {
		return Release{}, fmt.Errorf("%.80q is not a patch's name; fix debian/patches/series", release.Dropped[i])
	}
	for _, line := range values(answer, "file") {
		file, err := source.ParseChecksum(line)
		if err != nil {
			return Release{}, fmt.Errorf("the packed source: %w", err)
		}
		release.Package.Files = append(release.Package.Files, file)
	}
	if err := release.Package.Validate(); err != nil {
		return Release{}, fmt.Errorf("the packed source: %w", err)
	}
	return release, nil
}

// export copies a file of a layer into the blob store. A sandbox reads it, since
// the host never opens a path that a package could have chosen.
func (p *prober) export(ctx context.Context, layer sandbox.Layer, file source.File) error {
	if p.workshop.Blobs.Has(file.SHA256) {
		return nil
	}
	reader, writer := io.Pipe()
	spec := sandbox.Spec{
		Root: p.tools.Layers, Mounts: []sandbox.Mount{{Layer: layer, At: "/out"}},
		Limits: p.workshop.Limits, Stdout: writer, Log: io.Discard,
	}
	spec.Limits.Output = file.Size + maxAnswerSize
	var group errgroup.Group
	group.Go(func() error {
		err := p.workshop.Sandbox.Run(ctx, spec, sandbox.Command{Args: []string{"/bin/cat", path.Join("/out", file.Name)}})
		return writer.CloseWithError(err)
	})
	err := p.workshop.Blobs.PutExact(reader, file.SHA256, file.Size)
	reader.CloseWithError(err)
	_ = group.Wait() // Its failure came through the pipe.
	return err
}
