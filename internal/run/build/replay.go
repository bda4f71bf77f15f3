package build

import (
	"context"
	"errors"
	"slices"

	"lilygate/internal/digest"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/replay"
	"lilygate/internal/run/sandbox"
)

// compiledDir is where a genuine build's layer has the record of its compilations.
const compiledDir = "/build/compiled"

// shimsAdd is what shim-genuine.sh puts after a compiler's arguments.
var shimsAdd = []string{"-g", "-fdebug-prefix-map=" + SourceDir + "=" + SourceDir}

// recordsCompilers is false of a commit, whose compiler's cache answers most commands without running them.
func (b Builder) recordsCompilers() bool {
	return b.Package.Commit == nil && !b.Unwatched
}

// InstrumentedFor returns as much of the package as some targets need, compiled for AFL++. With no targets, that is all of it.
// It replays the commands of the genuine build that is installed, and builds the package anew only where that cannot work.
func (b Builder) InstrumentedFor(
	ctx context.Context, env chroot.Chroot, on Installation, packages []string, targets []recipe.Target,
) (Variant, error) {
	// Such a harness is linked with whatever the build left in its tree.
	needsTree := slices.ContainsFunc(targets, func(t recipe.Target) bool { return t.Internal && !t.HasToolchain() })
	// A library that is vetted through its user has no installation of its own to go by.
	if !b.recordsCompilers() || needsTree || on.Files == "" {
		return b.Instrumented(ctx, env, packages)
	}
	v, refusal, err := b.replayed(ctx, env, on, targets)
	if err != nil || refusal == "" {
		return v, err
	}
	v, err = b.Instrumented(ctx, env, packages)
	v.Unreplayed = refusal
	return v, err
}

// replayOutcome is kept even of a replay that did not work, so that it is tried once.
type replayOutcome struct {
	Log     digest.Digest
	Refusal string
}

func (b Builder) replayed(ctx context.Context, env chroot.Chroot, on Installation, targets []recipe.Target) (v Variant, refusal string, err error) {
	wanted, err := b.needs(ctx, on, targets)
	if err != nil || len(wanted) == 0 {
		return v, "no machine code is installed", err
	}
	v.flavour = instrumented
	if v.fuzzer, err = b.Base.WithFuzzer(ctx); err != nil {
		return v, "", err
	}
	v.Genuine = slices.DeleteFunc(slices.Clone(on.Binaries), func(name string) bool { return slices.Contains(wanted, name) })
	job := replay.Job{
		Setup:  chroot.Script("prepare.sh", string(instrumented), "true", "false"),
		Record: "/genuine" + compiledDir, Shipped: "/shipped", Wanted: wanted, Out: "/out",
		Optimize: b.Trim.Script != nil, User: sandbox.Account(chroot.Builder), Jobs: b.Jobs,
	}
	used := own.Only("prepare.sh", "cacher.sh", "unstripped.sh", "shim-tool.sh", "shim-instrumented.sh")
	key := []string{"replay", used.Digest, withGCC.Digest, on.Files.Key(), env.Digest(), v.fuzzer.Digest()}
	var made replayOutcome
	v.overlay, made, err = cachedWithLogs(ctx, b, digest.Key(append(key, wanted...)...), func(layer sandbox.Layer) (made replayOutcome, err error) {
		spec := sandbox.Spec{
			Root: v.withCompiler(env.Layers), Files: used.With(withGCC.With(nil)),
			Mounts: []sandbox.Mount{{Layer: on.built, At: "/genuine"}, {Layer: on.Files, At: job.Shipped}, output(layer)},
		}
		made.Log, err = b.Workshop.Do(ctx, "compiling "+b.Package.String()+" again for AFL++", spec, func(spec sandbox.Spec) (err error) {
			made.Refusal, err = replay.Agent.Call(ctx, b.Workshop.Sandbox, spec, job)
			return err
		})
		return made, err
	})
	v.Log = made.Log
	_, failed := errors.AsType[*chroot.StepError](err)
	if _, stopped := errors.AsType[*sandbox.LimitError](err); failed && !stopped {
		return v, err.Error(), nil
	}
	return v, made.Refusal, err
}

// needs returns the installed programs and libraries that some targets can get to.
func (b Builder) needs(ctx context.Context, on Installation, targets []recipe.Target) (needed []string, _ error) {
	ask := func(root []sandbox.Layer, args []string) error {
		spec := sandbox.Spec{Root: root, Mounts: []sandbox.Mount{{Layer: on.Files, At: "/shipped"}}, Limits: b.Workshop.Limits}
		more, err := replay.Needs.Call(ctx, b.Workshop.Sandbox, spec, replay.Use{Shipped: "/shipped", Binaries: on.Binaries, Args: args})
		needed = slices.Compact(slices.Sorted(slices.Values(append(needed, more...))))
		return err
	}
	for _, target := range targets {
		if target.HasToolchain() {
			continue
		}
		// A target that cannot be built is reported when its turn comes.
		if program, err := b.Program(ctx, on, target); err == nil {
			if err := ask(program.Root, program.Command.Args); err != nil {
				return nil, err
			}
		}
	}
	if len(needed) > 0 {
		return needed, nil
	}
	err := ask(b.Base.Layers, nil)
	return needed, err
}
