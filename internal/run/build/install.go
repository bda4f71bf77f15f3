package build

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// Installation is a system with the genuine build installed.
type Installation struct {
	chroot.Chroot
	// Binaries lists the ELF files that the installed .debs ship.
	Binaries []string
	// Traced lists the ELF files whose lines are of interest: the same, unless a library is being vetted.
	Traced []string
	// Files holds all that they ship, and nothing else.
	Files sandbox.Layer
	built sandbox.Layer
}

// Install installs the .debs that a recipe names, or by default all but
// documentation, with what they depend on. Their maintainer scripts run.
func (b Builder) Install(ctx context.Context, env chroot.Chroot, debs Debs, r recipe.Recipe) (Installation, error) {
	files, binaries, err := b.unpack(ctx, genuine, debs, r.Packages)
	if err != nil {
		return Installation{}, err
	}
	pkgConfig := slices.ContainsFunc(r.Targets, func(t recipe.Target) bool { return len(t.PkgConfig) > 0 })
	used := own.Only("install.sh", "select.sh")
	installed, err := env.Extend(ctx, chroot.Step{
		Name:    "installing " + b.Package.String(),
		Command: chroot.Script("install.sh", append([]string{strconv.FormatBool(pkgConfig)}, r.Packages...)...),
		Files:   used.With(nil),
		Mounts:  []sandbox.Mount{{Layer: debs.Layer, At: "/debs"}},
		Key:     []string{used.Digest, debs.Layer.Key()},
	})
	if err != nil {
		return Installation{}, err
	}
	b.made(installed.Top())
	if len(r.Depends)+len(r.Setup) > 0 {
		installed, err = b.setUp(ctx, installed, r)
	}
	return Installation{Chroot: installed, Binaries: binaries, Traced: binaries, Files: files, built: debs.Layer}, err
}

// setUp adds what a recipe's targets need around them: other packages, users, settings.
func (b Builder) setUp(ctx context.Context, installed chroot.Chroot, r recipe.Recipe) (chroot.Chroot, error) {
	files := map[string]sandbox.File{}
	if r.Setup != nil {
		files["recipe-setup"] = sandbox.File{Data: r.Setup}
	}
	used := forTargets.Only("setup.sh")
	ready, err := installed.Extend(ctx, chroot.Step{
		Name:    "setting " + b.Package.String() + " up for its recipe",
		Command: chroot.Script("setup.sh", r.Depends...),
		Files:   used.With(files),
		Key:     []string{used.Digest, string(digest.Of(r.Setup))},
	})
	if err == nil {
		b.made(ready.Top())
	}
	return ready, err
}

// unpack extracts .debs without running anything of theirs, and lists the ELF files.
func (b Builder) unpack(ctx context.Context, f flavour, debs Debs, packages []string) (sandbox.Layer, []string, error) {
	used := own.Only("extract.sh", "select.sh")
	key := digest.Key(slices.Concat([]string{"unpack", used.Digest, debs.Layer.Key()}, packages)...)
	return cached(ctx, b, key, func(layer sandbox.Layer) ([]string, error) {
		var listing bytes.Buffer
		spec := sandbox.Spec{
			Root: b.Base.Layers, Files: used.With(nil), Stdout: &listing,
			Mounts: []sandbox.Mount{{Layer: debs.Layer, At: "/debs"}, output(layer)},
		}
		_, err := b.Workshop.Run(ctx, "unpacking the .debs of "+b.Package.String(), spec, chroot.Script("extract.sh", append([]string{string(f)}, packages...)...))
		return strings.FieldsFunc(listing.String(), func(r rune) bool { return r == 0 }), err
	})
}
