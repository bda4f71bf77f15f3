// Package tarball owns what lilygate asks of a package's upstream: whether a
// tarball is its tag, is signed and is fuzzed, and whether there is a newer one,
// of which it makes a source package to vet ahead of any upload.
//
// For that, the watch file, the signing key and the packaging are the shipped release's:
// upstream supplies nothing but the tarball. uscan runs in the sandbox, and
// reaches the network only through a guarded proxy. Unpacking and packing have
// no network at all.
package tarball

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"path"
	"strings"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

//go:embed scripts
var scripts embed.FS

var own = chroot.LoadScripts(scripts)

// Release is upstream's new tarball with the shipped packaging.
type Release struct {
	// Package has its files in the blob store.
	Package source.Package
	// Dropped names the patches that no longer apply.
	Dropped []string
}

// Options adjusts a probe.
type Options struct {
	// AllowPrivate lets uscan and git reach loopback and private addresses, for an
	// in-house upstream. Link-local ones stay out of reach.
	AllowPrivate bool
}

// Probe asks upstream for a release newer than shipped, whose files must be in
// the blob store. It reports false if there is none, or no debian/watch. The
// same tarball always gives the same package.
func Probe(ctx context.Context, w *chroot.Workshop, base chroot.Chroot, shipped source.Package, options Options) (Release, bool, error) {
	p := &prober{workshop: w, shipped: shipped, options: options}
	release, found, err := p.probe(ctx, base)
	if err != nil {
		return Release{}, false, fmt.Errorf("upstream of %s: %w", shipped, err)
	}
	return release, found, nil
}

type prober struct {
	workshop *chroot.Workshop
	shipped  source.Package
	options  Options

	// packaging holds the shipped debian/, and tools is a chroot with uscan or git.
	packaging sandbox.Layer
	tools     chroot.Chroot
}

func (p *prober) probe(ctx context.Context, base chroot.Chroot) (release Release, found bool, err error) {
	if watched, err := p.unpack(ctx, base); err != nil || !watched {
		return Release{}, false, err
	}
	if p.tools, err = base.Extend(ctx, installing("uscan", "tools.sh")); err != nil {
		return Release{}, false, err
	}
	// Two runs, because with --safe uscan downloads either never or always.
	if seen, err := p.uscan(ctx, ""); err != nil || !seen.newer {
		return Release{}, false, err
	}
	download, err := p.workshop.Sandbox.NewLayer()
	if err != nil {
		return Release{}, false, err
	}
	defer func() { err = errors.Join(err, p.workshop.Sandbox.Discard(download)) }()
	fetched, err := p.uscan(ctx, download)
	if err != nil || !fetched.newer {
		return Release{}, false, err
	}
	release, err = p.pack(ctx, download, fetched)
	return release, true, err
}

// unpack keeps the shipped debian/, so that later probes need not open the
// shipped tarball. It reports whether there is a watch file.
func (p *prober) unpack(ctx context.Context, base chroot.Chroot) (watched bool, err error) {
	key := digest.Key("packaging", own.Digest, string(p.shipped.Digest()))
	p.packaging, watched, err = sandbox.Cached(ctx, p.workshop.Sandbox, key, func(layer sandbox.Layer) (bool, error) {
		spec := sandbox.Spec{Root: base.Layers, Files: p.files(), Mounts: []sandbox.Mount{output(layer)}}
		answer, _, err := p.run(ctx, "unpacking the debian/ of "+p.shipped.String(), spec,
			chroot.Script("packaging.sh", p.dsc()))
		return strings.TrimSpace(answer) == "watch", err
	})
	return watched, err
}

func installing(what, script string) chroot.Step {
	used := own.Only(script)
	return chroot.Step{Name: "installing " + what, Command: chroot.Script(script), Files: used.With(nil), Key: []string{used.Digest}}
}

func (p *prober) files() map[string]sandbox.File {
	return build.Builder{Workshop: p.workshop, Package: p.shipped}.Files()
}

func (p *prober) dsc() string {
	return path.Join(sandbox.FilesDir, p.shipped.DSC().Name)
}

// run runs a script as an ordinary user, and returns what it printed, and its log.
func (p *prober) run(ctx context.Context, step string, spec sandbox.Spec, script sandbox.Command) (string, digest.Digest, error) {
	var answer cappedText
	spec.Files, spec.Stdout = own.With(spec.Files), &answer
	script.User = sandbox.Account(chroot.Builder)
	prepare := sandbox.Command{Args: []string{"/usr/bin/install", "-d", "-o", "builder", "-g", "builder", "/build", "/out"}}
	log, err := p.workshop.Run(ctx, step, spec, prepare, script)
	if err == nil && answer.overflowed {
		err = fmt.Errorf("%s printed more than the limit of %d KiB; check debian/watch and the patch series", step, maxAnswerSize>>10)
	}
	return answer.text.String(), log, err
}

func output(layer sandbox.Layer) sandbox.Mount {
	return sandbox.Mount{Layer: layer, At: "/out", Writable: true}
}

// cappedText keeps up to maxAnswerSize bytes.
type cappedText struct {
	text       strings.Builder
	overflowed bool
}

func (c *cappedText) Write(p []byte) (int, error) {
	if c.overflowed = c.overflowed || c.text.Len()+len(p) > maxAnswerSize; !c.overflowed {
		c.text.Write(p)
	}
	return len(p), nil
}
