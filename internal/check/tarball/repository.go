package tarball

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// Compare lists the files of a package's upstream tarballs that are not in its tag. The
// autotools run in system, and see the tag alone. older is the tree of the release before.
func Compare(ctx context.Context, r job.Repository, system chroot.Chroot, b build.Builder, older sandbox.Layer) (_ *report.Repository, err error) {
	p := &prober{workshop: b.Workshop, shipped: b.Package, options: Options{AllowPrivate: r.Private}}
	if p.tools, err = system.Extend(ctx, installing("git and the autotools", "git-tools.sh")); err != nil {
		return nil, err
	}
	var tag, generated, tarball sandbox.Layer
	for _, layer := range []*sandbox.Layer{&tag, &generated, &tarball} {
		if *layer, err = p.workshop.Sandbox.NewLayer(); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, p.workshop.Sandbox.Discard(*layer)) }()
	}
	found := &report.Repository{URL: strings.ReplaceAll(r.URL, "{source}", b.Package.Name)}
	if err := p.checkOut(ctx, found, tag); err != nil {
		return nil, err
	}
	spec := sandbox.Spec{Root: p.tools.Layers, Mounts: []sandbox.Mount{{Layer: tag, At: "/tag"}, output(generated)}, Limits: sandbox.Limits{Time: maxTime}}
	if _, _, err := p.run(ctx, "running the autotools on "+found.Tag, spec, chroot.Script("generate.sh")); err != nil {
		return nil, err
	}
	spec = sandbox.Spec{Root: p.tools.Layers, Files: p.files(), Mounts: []sandbox.Mount{output(tarball)}}
	unpack := sandbox.Command{Args: []string{"/usr/bin/dpkg-source", "--no-check", "--no-copy", "--skip-debianization", "--extract", p.dsc(), "/out/tree"}}
	if _, _, err := p.run(ctx, "unpacking the tarball of "+b.Package.String(), spec, unpack); err != nil {
		return nil, err
	}
	spec = sandbox.Spec{Root: p.tools.Layers, Limits: sandbox.Limits{Time: maxTime}, Mounts: []sandbox.Mount{
		{Layer: tarball, At: tarballDir}, {Layer: tag, At: tagDir}, {Layer: generated, At: generatedDir}, {Layer: older, At: olderDir},
	}}
	found.Strays, err = strayFinder.Call(ctx, p.workshop.Sandbox, spec, true)
	return found, err
}

func (p *prober) checkOut(ctx context.Context, r *report.Repository, into sandbox.Layer) error {
	spec := sandbox.Spec{Root: p.tools.Layers}
	tags, _, err := p.online(ctx, "asking "+r.URL+" for its tags", spec, chroot.Script("git.sh", r.URL), checking)
	if err != nil {
		return err
	}
	version := source.Upstream(p.shipped.Version)
	if r.Tag = tagFor(strings.Fields(tags), p.shipped.Name, version); r.Tag == "" {
		return fmt.Errorf("%s has no tag for %s, so the release is of no known commit", r.URL, version)
	}
	spec.Mounts = []sandbox.Mount{output(into)}
	commit, _, err := p.online(ctx, "fetching the tag "+r.Tag, spec, chroot.Script("git.sh", r.URL, r.Tag), fetching)
	r.Commit = strings.TrimSpace(commit)
	return err
}
