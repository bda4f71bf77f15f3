// Package build owns the way from a source package to programs that can run:
// unpacking, dpkg-buildpackage in each flavour, installing, and harnesses.
// Each result is a cached layer, named by the content of all that went into it.
package build

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/chroot"
	"lilygate/internal/digest"
	"lilygate/internal/lineage"
	"lilygate/internal/recipe"
	"lilygate/internal/sandbox"
	"lilygate/internal/source"
)

var (
	//go:embed scripts
	scripts embed.FS
	//go:embed targets
	targetScripts embed.FS
)

var own, forTargets = chroot.LoadScripts(scripts), chroot.LoadScripts(targetScripts)

// SourceDir is where a package is built, and so how its debug information
// names the source tree.
const SourceDir = "/build/source"

// flavour is a way to compile a package. The scripts know these names too.
type flavour string

const (
	// genuine is the package as the distribution makes it, but not stripped.
	genuine flavour = "genuine"
	// instrumented is the package compiled for AFL++, with CmpLog.
	instrumented flavour = "instrumented"
	// sanitized is the package compiled with AddressSanitizer and UBSan.
	sanitized flavour = "sanitized"
	// archived is the package as the archive has it.
	archived flavour = "archived"
	// bridged is the instrumented package, with harnesses that are linked with libFuzzer.
	bridged flavour = "libfuzzer"
)

// Builder makes the builds of one source package in one suite.
type Builder struct {
	Workshop *chroot.Workshop
	Package  source.Package
	// Base is the suite's minimal chroot.
	Base chroot.Chroot
	// Jobs is how many compilers may run at once.
	Jobs int
	Trim recipe.Trim
	// KeepTree keeps the tree that a build leaves. [Debs.Layer] then holds it as SourceDir.
	KeepTree bool
	Supply   Supply
	// Twin, if set, names another commit whose builds serve for this one.
	Twin digest.Digest
	// Earlier names trusted commits, the nearest first, whose builds may speed this one's up.
	Earlier []digest.Digest
	// Unwatched leaves [Debs.Record] empty.
	Unwatched bool
	// Made, if set, is told of each layer that holds something of the package's.
	Made func(sandbox.Layer)
}

// Debs is a layer that holds the .debs of one build.
type Debs struct {
	Layer sandbox.Layer
	Log   digest.Digest
	// Record is of a genuine build. It is packed, since it is large and seldom wanted.
	Record lineage.Stored
}

// outcome is what is kept of a build beside its layer.
type outcome struct {
	Log    digest.Digest
	Record lineage.Stored
}

// Tree returns a layer that holds the source tree, with Debian's patches applied.
func (b Builder) Tree(ctx context.Context) (sandbox.Layer, error) {
	used := own.Only("tree.sh", "checkout.sh")
	key := digest.Key("tree", used.Digest, string(b.Package.Digest()))
	tree, _, err := cached(ctx, b, key, func(layer sandbox.Layer) (digest.Digest, error) {
		spec := sandbox.Spec{Root: b.Base.Layers, Files: used.With(b.Files()), Mounts: []sandbox.Mount{output(layer)}}
		return b.Workshop.Run(ctx, "unpacking "+b.Package.String(), spec, chroot.Script("tree.sh", b.origin()))
	})
	return tree, err
}

// Environment returns the base with the package's build dependencies.
func (b Builder) Environment(ctx context.Context) (chroot.Chroot, error) {
	relations, err := b.Relations()
	if err != nil {
		return chroot.Chroot{}, err
	}
	base, err := b.supplied(ctx)
	if err != nil {
		return chroot.Chroot{}, err
	}
	return base.WithBuildDependencies(ctx, b.Package.String(), relations)
}

// Relations returns what the build needs and conflicts with, as fields of a control file.
func (b Builder) Relations() (relations string, err error) {
	relations = "Build-Depends: " + strings.Join(append([]string{"build-essential"}, b.Trim.ScriptDepends...), ", ") + "\n"
	if b.Trim.Script == nil {
		relations, err = source.BuildRelations(b.Package, b.Workshop.Blobs)
	}
	if err != nil || b.Package.Commit == nil {
		return relations, err
	}
	if others, found := strings.CutPrefix(relations, "Build-Depends: "); found {
		return "Build-Depends: ccache, " + others, nil
	}
	return "Build-Depends: ccache\n" + relations, nil
}

// Genuine builds the package with the suite's own compiler.
func (b Builder) Genuine(ctx context.Context, env chroot.Chroot) (Debs, error) {
	return b.build(ctx, b.genuinePlan(env), "building "+b.Package.String(), env.Layers)
}

// raced matches what tools say when a makefile lacks a dependency, and two jobs meet at one file.
var raced = regexp.MustCompile(`(?m)^\S*(ar|ld|ranlib|mv|cp|ln|install|libtool): .*(No such file|File exists|cannot find|truncated|not recognized)|No rule to make target`)

// build tries once more, one job at a time, if it seems to have lost a race.
func (b Builder) build(ctx context.Context, p plan, step string, root []sandbox.Layer) (Debs, error) {
	debs, err := b.buildOnce(ctx, p, step, root)
	if failed, isStep := errors.AsType[*chroot.StepError](err); isStep && b.Jobs > 1 && raced.MatchString(failed.Tail) {
		p.Watched = p.serial
		return b.buildOnce(ctx, p, step, root)
	}
	return debs, err
}

func (b Builder) buildOnce(ctx context.Context, p plan, step string, root []sandbox.Layer) (Debs, error) {
	layer, made, err := cached(ctx, b, p.key(b.content()), func(layer sandbox.Layer) (made outcome, err error) {
		spec := sandbox.Spec{Root: root, Files: p.files, Mounts: append(b.warmth(p), output(layer))}
		made.Log, err = b.Workshop.Do(ctx, step, spec, func(spec sandbox.Spec) (err error) {
			if !p.watched {
				return b.Workshop.Sandbox.Run(ctx, spec, slices.Concat(p.Before, []sandbox.Command{p.Watched}, p.After)...)
			}
			made.Record, err = p.Watch(ctx, b.Workshop.Sandbox, spec)
			return err
		})
		return made, err
	})
	return Debs{Layer: layer, Log: made.Log, Record: made.Record}, err
}

func asBuilder(c sandbox.Command) sandbox.Command {
	c.User = sandbox.Account(chroot.Builder)
	return c
}

func cached[Note any](ctx context.Context, b Builder, key digest.Digest, fill func(sandbox.Layer) (Note, error)) (sandbox.Layer, Note, error) {
	layer, note, err := sandbox.Cached(ctx, b.Workshop.Sandbox, key, fill)
	if err == nil {
		b.made(layer)
	}
	return layer, note, err
}

func (b Builder) made(layer sandbox.Layer) {
	if b.Made != nil {
		b.Made(layer)
	}
}

// origin is the file from which a sandbox unpacks the source.
func (b Builder) origin() string {
	return path.Join(sandbox.FilesDir, cmp.Or(b.Package.DSC().Name, source.TreeName))
}

// Files returns the source package for a sandbox.
func (b Builder) Files() map[string]sandbox.File {
	files := map[string]sandbox.File{}
	for _, file := range b.Package.Files {
		files[file.Name] = sandbox.File{Path: b.Workshop.Blobs.Path(file.SHA256)}
	}
	return files
}

func output(layer sandbox.Layer) sandbox.Mount {
	return sandbox.Mount{Layer: layer, At: "/out", Writable: true}
}
