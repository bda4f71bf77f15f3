// Package build owns the way from a source package to programs that can run:
// unpacking, dpkg-buildpackage in each flavour, installing, and harnesses.
// Each result is a cached layer, named by the content of all that went into it.
package build

import (
	"cmp"
	"context"
	"embed"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/buildlog"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

var (
	//go:embed scripts
	scripts embed.FS
	//go:embed targets
	targetScripts embed.FS
)

var own, forTargets = chroot.LoadScripts(scripts), chroot.LoadScripts(targetScripts)

// withGCC is what compiling for AFL++ needs where clang fails.
var withGCC = own.Only("with-gcc.sh", "lilygate-coverage.c", "lilygate-coverage.h")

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
	// TestTime bounds each step of the tests that dh runs in a build. Zero is the default.
	TestTime time.Duration
	// Unwatched leaves [Debs.Record] empty.
	Unwatched bool
	// Toolchains compile the harnesses that are not in C or C++.
	Toolchains []recipe.Toolchain
	// Made, if set, is told of each layer that holds something of the package's.
	Made func(sandbox.Layer)
}

// Debs is a layer that holds the .debs of one build.
type Debs struct {
	Layer sandbox.Layer
	Log   digest.Digest
	// Record is of a genuine build. It is packed, since it is large and seldom wanted.
	Record    buildlog.Stored
	Shortfall Shortfall
	// Refusal is the log of an attempt that failed before, if there was one.
	Refusal digest.Digest
}

// outcome is what is kept of a build beside its layer.
type outcome struct {
	Log       digest.Digest
	Record    buildlog.Stored
	Shortfall Shortfall
	Refusal   digest.Digest
}

// Tree returns a layer that holds the source tree, with Debian's patches applied.
func (b Builder) Tree(ctx context.Context) (sandbox.Layer, error) {
	tree, _, err := b.unpackSource(ctx)
	return tree, err
}

// Environment returns the base with the package's build dependencies. Where the packages
// of the architecture all are built apart, it lacks what only that build needs.
func (b Builder) Environment(ctx context.Context) (chroot.Chroot, error) {
	// Each is made now, so that the caller learns here of a dependency that is missing.
	all, err := b.Environments(ctx)
	if err != nil {
		return chroot.Chroot{}, err
	}
	return all[0], nil
}

// Environments returns one for each run of dpkg-buildpackage, that of the machine code first.
func (b Builder) Environments(ctx context.Context) ([]chroot.Chroot, error) {
	parts, err := b.parts(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]chroot.Chroot, len(parts))
	for i, p := range slices.Backward(parts) {
		if all[i], err = b.environment(ctx, p); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (b Builder) environment(ctx context.Context, p part) (chroot.Chroot, error) {
	relations, err := b.Relations()
	if err != nil {
		return chroot.Chroot{}, err
	}
	base, err := b.supplied(ctx)
	if err != nil {
		return chroot.Chroot{}, err
	}
	return base.WithBuildDependencies(ctx, b.Package.String(), p.needs(relations))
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

// Genuine builds the package with the suite's own compiler, as its build daemons do.
func (b Builder) Genuine(ctx context.Context, env chroot.Chroot) (Debs, error) {
	parts, err := b.parts(ctx)
	if err != nil {
		return Debs{}, err
	}
	stages := []stage{{part: parts[0], root: env.Layers, environment: env.Digest()}}
	for _, p := range parts[1:] {
		apart, err := b.environment(ctx, p)
		if err != nil {
			return Debs{}, err
		}
		stages = append(stages, stage{part: p, root: apart.Layers, environment: apart.Digest()})
	}
	return b.build(ctx, b.plan(genuine, stages...), "building "+b.Package.String())
}

func (b Builder) build(ctx context.Context, p plan, step string) (Debs, error) {
	layer, made, err := cachedWithLogs(ctx, b, p.key(b.content()), func(layer sandbox.Layer) (outcome, error) {
		var all []outcome
		for i, s := range p.stages {
			if i > 0 {
				step += " for the architecture all"
			}
			made, err := b.persevere(ctx, p, s, step, layer)
			if err != nil {
				return outcome{}, err
			}
			all = append(all, made)
		}
		return b.join(all)
	})
	return Debs{Layer: layer, Log: made.Log, Record: made.Record, Shortfall: made.Shortfall, Refusal: made.Refusal}, err
}

// join makes one outcome of those of a build's stages.
func (b Builder) join(all []outcome) (joined outcome, err error) {
	if len(all) == 1 {
		return all[0], nil
	}
	var logs []io.Reader
	var records []buildlog.Stored
	for _, made := range all {
		log, err := b.Workshop.Blobs.Open(made.Log)
		if err != nil {
			return outcome{}, err
		}
		defer log.Close()
		logs, records = append(logs, log), append(records, made.Record)
		joined.Shortfall = max(joined.Shortfall, made.Shortfall)
		joined.Refusal = cmp.Or(joined.Refusal, made.Refusal)
	}
	if joined.Record, err = buildlog.Join(records...); err != nil {
		return outcome{}, err
	}
	joined.Log, _, err = b.Workshop.Blobs.Put(io.MultiReader(logs...), maxJoinedLog)
	return joined, err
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
