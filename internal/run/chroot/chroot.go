package chroot

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

// Accounts that every chroot has.
const (
	// Builder builds packages.
	Builder = 20000
	// Runner runs targets.
	Runner = 20001
)

var (
	own = LoadScripts(scripts)
	// Each key names only the scripts that it needs, since a new image costs minutes, and every layer above it.
	forImages, forListing = own.Only("bootstrap.sh", "unpack.sh"), own.Only("list.sh")
)

// Chroot is a Debian system as a stack of layers.
type Chroot struct {
	Layers []sandbox.Layer
	// Packages lists what is installed.
	Packages []source.Dependency

	workshop *Workshop
	suite    string
	depot    *archive.Depot
	customs  customs
	// unlisted names what no index vouches for: the admin's image, and packages that were built here.
	unlisted digest.Digest
	// offered holds .debs that apt takes before the suite's.
	offered []source.Dependency
}

// Offering tells a chroot of packages that its next step puts before the suite's.
func (c Chroot) Offering(stored []source.Dependency, built []sandbox.Layer) Chroot {
	c.offered = stored
	for _, layer := range built {
		c.unlisted = digest.Key(string(c.unlisted), layer.Key())
	}
	return c
}

// Digest names what is installed, by content. Unlike the layers, it stays the
// same when the suite moves in ways that do not touch this chroot.
func (c Chroot) Digest() string {
	parts := []string{string(c.unlisted)}
	for _, pkg := range c.Packages {
		parts = append(parts, pkg.Name, pkg.Version, pkg.Architecture, string(pkg.SHA256))
	}
	return string(digest.Key(parts...))
}

// Indexes names the stored files that making the chroot again would need first.
func (c Chroot) Indexes() []digest.Digest {
	if c.depot == nil {
		return nil
	}
	return c.depot.Blobs()
}

// Fetch sees that the .debs of some installed packages are in the blob store.
func (c Chroot) Fetch(ctx context.Context, packages []source.Dependency) error {
	for _, pkg := range packages {
		if err := c.depot.Fetch(ctx, pkg.SHA256); err != nil {
			return fmt.Errorf("%w: %w", ErrSupply, err)
		}
	}
	return nil
}

// Top returns the highest layer.
func (c Chroot) Top() sandbox.Layer {
	return c.Layers[len(c.Layers)-1]
}

// Base returns the suite's minimal system for building, up to date with the
// snapshot. Its image is the tarball, if one is named, or else comes from
// mmdebstrap. An overlay shares the image of the suite beneath it.
func (w *Workshop) Base(ctx context.Context, snapshot *dists.Snapshot, tarball string) (Chroot, error) {
	arch, err := archive.HostArchitecture(ctx)
	if err != nil {
		return Chroot{}, err
	}
	c := Chroot{workshop: w, suite: snapshot.Suite.Name}
	if snapshot, c.customs, err = w.asBuildersSee(snapshot); err != nil {
		return Chroot{}, fmt.Errorf("%w: %w", ErrSupply, err)
	}
	if c.depot, err = w.Archive.Depot(ctx, snapshot, arch); err != nil {
		return Chroot{}, fmt.Errorf("%w: %w", ErrSupply, err)
	}
	var image sandbox.Layer
	if tarball != "" {
		image, c.unlisted, err = w.unpack(ctx, tarball)
	} else {
		image, err = w.bootstrap(ctx, snapshot, arch)
	}
	if err != nil {
		return Chroot{}, err
	}
	c.Layers = []sandbox.Layer{image}
	update := ownStep("updating the chroot of "+c.suite, "update.sh", c.depot.SourcesList(sandbox.ServerURL)...)
	update.Key = append(update.Key, string(c.depot.Digest()))
	return c.Extend(ctx, update)
}

func (w *Workshop) bootstrap(ctx context.Context, snapshot *dists.Snapshot, arch string) (sandbox.Layer, error) {
	for snapshot.Base != nil {
		snapshot = snapshot.Base
	}
	depot, err := w.Archive.Depot(ctx, snapshot, arch)
	if err != nil {
		return "", err
	}
	sources := depot.SourcesList(sandbox.ServerURL)
	if len(sources) == 0 {
		return "", fmt.Errorf("suite %s has no binary packages for %s, so no chroot can be made of it; name the suite that it extends as its base",
			snapshot.Suite.Name, arch)
	}
	return w.image(ctx, "making a chroot of "+snapshot.Suite.Name, depot.Digest(),
		sandbox.Spec{Server: depot, Files: forImages.With(nil)},
		Script("bootstrap.sh", append([]string{snapshot.Codename}, sources...)...))
}

func (w *Workshop) unpack(ctx context.Context, tarball string) (sandbox.Layer, digest.Digest, error) {
	file, err := os.Open(tarball)
	if err != nil {
		return "", "", fmt.Errorf("read the chroot tarball (fix or remove chroot_tarball): %w", err)
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", "", fmt.Errorf("read the chroot tarball: %w", err)
	}
	image, err := w.image(ctx, "unpacking "+tarball, digest.Sum(hash),
		sandbox.Spec{Files: forImages.With(map[string]sandbox.File{"chroot.tar": {Path: tarball}})},
		Script("unpack.sh"))
	return image, digest.Sum(hash), err
}

// image caches what a command, run with the host's programs, leaves in /image.
func (w *Workshop) image(ctx context.Context, step string, from digest.Digest, spec sandbox.Spec, command sandbox.Command) (sandbox.Layer, error) {
	key := digest.Key("image", forImages.Digest, string(from))
	image, _, err := sandbox.Cached(ctx, w.Sandbox, key, func(layer sandbox.Layer) (digest.Digest, error) {
		spec.Bootstrap = true
		spec.Mounts = []sandbox.Mount{{Layer: layer, At: "/image", Writable: true}}
		return w.Run(ctx, step, spec, command)
	})
	return image, err
}

// Step changes what is installed in a chroot.
type Step struct {
	Name string
	// Command runs with the suite's packages on offer. Its standard output must be empty.
	Command sandbox.Command
	Files   map[string]sandbox.File
	Mounts  []sandbox.Mount
	// Key names all that the result depends on, besides the chroot and the command.
	Key []string
}

// Spec returns a sandbox for a step, of which nothing is kept.
func (c Chroot) Spec(step Step) sandbox.Spec {
	return sandbox.Spec{Root: c.Layers, Mounts: step.Mounts, Files: forListing.With(step.Files), Server: c.depot}
}

// Extend returns the chroot with one more layer, which holds what step did.
func (c Chroot) Extend(ctx context.Context, step Step) (Chroot, error) {
	key := digest.Key(slices.Concat([]string{"extend", forListing.Digest, c.Top().Key()}, step.Command.Args, step.Key)...)
	layer, packages, err := sandbox.Cached(ctx, c.workshop.Sandbox, key, func(layer sandbox.Layer) ([]source.Dependency, error) {
		var listing bytes.Buffer
		spec := c.Spec(step)
		spec.Keep, spec.Stdout = layer, &listing
		if _, err := c.workshop.Run(ctx, step.Name, spec, step.Command, Script("list.sh")); err != nil {
			return nil, err
		}
		if err := c.workshop.Sandbox.Blend(ctx, layer, c.Layers); err != nil {
			return nil, err
		}
		return c.identify(ctx, listing.String())
	})
	// Looking for the .debs keeps them in the cache for as long as the layer.
	for _, pkg := range packages {
		if pkg.SHA256 != "" {
			c.workshop.Blobs.Has(pkg.SHA256)
		}
	}
	c.Layers, c.Packages = append(slices.Clone(c.Layers), layer), packages
	return c, err
}

// maxPackages is some ten times the largest build environment in Debian.
const maxPackages = 20_000

// identify reads the output of list.sh, and finds each package's .deb. One that was built here has none.
func (c Chroot) identify(ctx context.Context, listing string) ([]source.Dependency, error) {
	var packages []source.Dependency
	before := map[source.Dependency]digest.Digest{}
	for _, pkg := range c.Packages {
		before[source.Dependency{Name: pkg.Name, Version: pkg.Version, Architecture: pkg.Architecture}] = pkg.SHA256
	}
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		if len(fields) != 4 || fields[0] != "installed" {
			continue
		}
		if len(packages) == maxPackages {
			return nil, fmt.Errorf("the chroot of %s lists more than %d packages", c.suite, maxPackages)
		}
		pkg := source.Dependency{Name: fields[1], Version: fields[2], Architecture: fields[3]}
		var err error
		if i := slices.IndexFunc(c.offered, pkg.IsVersionOf); i >= 0 {
			pkg.SHA256 = c.offered[i].SHA256
		} else if c.Packages != nil {
			pkg.SHA256 = cmp.Or(before[pkg], c.depot.Served(pkg.Name, pkg.Version, pkg.Architecture))
		} else if pkg.SHA256, _, err = c.depot.Lookup(ctx, pkg.Name, pkg.Version, pkg.Architecture); err != nil {
			return nil, err
		}
		packages = append(packages, pkg)
	}
	return packages, nil
}

// WithFuzzer adds the suite's own AFL++, whose compiler and fuzzer must match.
func (c Chroot) WithFuzzer(ctx context.Context) (Chroot, error) {
	return c.Extend(ctx, ownStep("installing AFL++ in "+c.suite, "fuzzer.sh"))
}

// ownStep runs one of this package's scripts.
func ownStep(name, script string, args ...string) Step {
	used := own.Only(script)
	return Step{Name: name, Command: Script(script, args...), Files: used.With(nil), Key: []string{used.Digest}}
}
