package build

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

const (
	harnessPath = "/opt/harness"
	// addressSpace makes an absurd allocation fail, in both flavours alike,
	// where it would otherwise end the sandbox at its memory limit.
	addressSpace = 2 << 30
)

// Program returns a target on the genuine build.
func (b Builder) Program(ctx context.Context, on Installation, target recipe.Target) (ptrace.Program, error) {
	if target.HasToolchain() {
		return b.withToolchain(ctx, on, genuine, target)
	}
	program := newProgram(on, target)
	if target.Harness == "" {
		return b.command(ctx, on, target, program)
	}
	harness, err := b.harness(ctx, on, Variant{flavour: genuine, Debs: Debs{Layer: on.built}}, target)
	program.Root = append(program.Root, harness)
	// Inline functions and static libraries put the package's code in the harness.
	program.Binaries = append(program.Binaries, harnessPath)
	return program, err
}

// VariantProgram returns a target on another build than the genuine one.
func (b Builder) VariantProgram(ctx context.Context, on Installation, v Variant, target recipe.Target) (ptrace.Program, error) {
	program := newProgram(on, target)
	program.Root = slices.Concat(program.Root, v.libraries, []sandbox.Layer{v.overlay})
	if v.flavour == sanitized {
		program.Command.AddressSpace = 0 // AddressSanitizer reserves terabytes.
		program.Command.Env = append(program.Command.Env, sanitizerOptions...)
	}
	if target.Harness == "" {
		return b.command(ctx, on, target, program)
	}
	harness, err := b.harness(ctx, on, v, target)
	program.Root = append(program.Root, harness)
	return program, err
}

var sanitizerOptions = []string{
	"ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:handle_abort=1:allocator_may_return_null=1:max_allocation_size_mb=1024",
	"UBSAN_OPTIONS=print_stacktrace=1",
}

// Program returns the installed binaries, with a command that starts a harness.
func (on Installation) Program() ptrace.Program {
	return ptrace.Program{
		Root:      slices.Clone(on.Layers),
		Binaries:  slices.Clone(on.Traced),
		SourceDir: SourceDir,
		Feed:      ptrace.Harness,
		Command: sandbox.Command{
			Args: []string{harnessPath}, Env: []string{"HOME=/tmp"}, Dir: "/tmp",
			User: sandbox.Account(chroot.Runner), AddressSpace: addressSpace,
		},
	}
}

func newProgram(on Installation, target recipe.Target) ptrace.Program {
	program := on.Program()
	if target.Harness != "" {
		return program
	}
	program.Feed, program.Command.Args = ptrace.Stdin, slices.Clone(target.Command)
	for i, arg := range target.Command {
		if strings.Contains(arg, recipe.InputPlaceholder) {
			program.Feed = ptrace.File
			program.Command.Args[i] = strings.ReplaceAll(arg, recipe.InputPlaceholder, ptrace.InputPath)
		}
	}
	return program
}

func (b Builder) harness(ctx context.Context, on Installation, v Variant, target recipe.Target) (sandbox.Layer, error) {
	spec := sandbox.Spec{Root: v.withCompiler(on.Layers)}
	if target.Internal {
		spec.Root = append(spec.Root, v.Layer)
	}
	spec.Mounts = slices.DeleteFunc([]sandbox.Mount{{Layer: v.overlay, At: "/variant"}, {Layer: v.libFuzzer, At: "/libfuzzer"}},
		func(m sandbox.Mount) bool { return m.Layer == "" })
	parts := []string{"harness", forTargets.Digest, withGCC.Digest, string(v.flavour), string(target.Digest())}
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
		spec.Keep, spec.Files = layer, forTargets.With(withGCC.With(files))
		args := slices.Concat(
			[]string{string(v.flavour), target.Harness, harnessPath, strings.Join(target.PkgConfig, " "), strconv.FormatBool(target.Internal)},
			target.CFlags, target.Libs)
		step := fmt.Sprintf("compiling the %s harness %s against %s", v.flavour, target.Harness, b.Package)
		return b.Workshop.Run(ctx, step, spec, chroot.Script("harness.sh", args...))
	})
	return layer, err
}
