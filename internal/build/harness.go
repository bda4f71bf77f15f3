package build

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/chroot"
	"lilygate/internal/digest"
	"lilygate/internal/recipe"
	"lilygate/internal/sandbox"
	"lilygate/internal/trace"
)

const (
	harnessPath = "/opt/harness"
	// addressSpace makes an absurd allocation fail, in both flavours alike,
	// where it would otherwise end the sandbox at its memory limit.
	addressSpace = 2 << 30
)

// Program returns a target on the genuine build.
func (b Builder) Program(ctx context.Context, on Installation, target recipe.Target) (trace.Program, error) {
	program := newProgram(on, target)
	if target.Harness == "" {
		return b.command(ctx, on, target, program)
	}
	harness, err := b.harness(ctx, genuine, target, sandbox.Spec{Root: on.Layers})
	program.Root = append(program.Root, harness)
	// Inline functions and static libraries put the package's code in the harness.
	program.Binaries = append(program.Binaries, harnessPath)
	return program, err
}

// InstrumentedProgram returns a target on the instrumented build, whose files are overlay.
func (b Builder) InstrumentedProgram(ctx context.Context, on Installation, fuzzer chroot.Chroot, overlay sandbox.Layer, target recipe.Target) (trace.Program, error) {
	program := newProgram(on, target)
	program.Root = append(program.Root, overlay)
	if target.Harness == "" {
		return b.command(ctx, on, target, program)
	}
	harness, err := b.harness(ctx, instrumented, target, sandbox.Spec{
		Root:   withCompiler(fuzzer, on.Layers),
		Mounts: []sandbox.Mount{{Layer: overlay, At: "/instrumented"}},
	})
	program.Root = append(program.Root, harness)
	return program, err
}

func newProgram(on Installation, target recipe.Target) trace.Program {
	program := trace.Program{
		Root:      slices.Clone(on.Layers),
		Binaries:  slices.Clone(on.Binaries),
		SourceDir: SourceDir,
		Feed:      trace.Harness,
		Command: sandbox.Command{
			Args: []string{harnessPath}, Env: []string{"HOME=/tmp"}, Dir: "/tmp",
			User: sandbox.Account(chroot.Runner), AddressSpace: addressSpace,
		},
	}
	if target.Harness != "" {
		return program
	}
	program.Feed, program.Command.Args = trace.Stdin, slices.Clone(target.Command)
	for i, arg := range target.Command {
		if strings.Contains(arg, recipe.InputPlaceholder) {
			program.Feed = trace.File
			program.Command.Args[i] = strings.ReplaceAll(arg, recipe.InputPlaceholder, trace.InputPath)
		}
	}
	return program
}

func (b Builder) harness(ctx context.Context, f flavour, target recipe.Target, spec sandbox.Spec) (sandbox.Layer, error) {
	parts := []string{"harness", forTargets.Digest, string(f), string(target.Digest())}
	for _, layer := range spec.Root {
		parts = append(parts, layer.Key())
	}
	for _, mount := range spec.Mounts {
		parts = append(parts, mount.Layer.Key())
	}
	layer, _, err := cached(ctx, b, digest.Key(parts...), func(layer sandbox.Layer) (digest.Digest, error) {
		files := map[string]sandbox.File{}
		for name, content := range target.Files {
			files[name] = sandbox.File{Data: content}
		}
		spec.Keep, spec.Files = layer, forTargets.With(files)
		args := slices.Concat(
			[]string{string(f), target.Harness, harnessPath, strings.Join(target.PkgConfig, " ")},
			target.CFlags, target.Libs)
		step := fmt.Sprintf("compiling the %s harness %s against %s", f, target.Harness, b.Package)
		return b.Workshop.Run(ctx, step, spec, chroot.Script("harness.sh", args...))
	})
	return layer, err
}
