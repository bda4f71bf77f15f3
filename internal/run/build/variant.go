package build

import (
	"context"
	"slices"

	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// Variant is a build other than the genuine one. Its files are laid over an
// installation and not installed, because apt and the compiler cannot load an
// instrumented library, and may need the very one.
type Variant struct {
	Debs
	// Genuine lists the installed ELF files that it leaves as they are, since no target needs them.
	Genuine []string
	// Unreplayed says why the genuine build's commands would not do, if they were tried.
	Unreplayed string

	flavour flavour
	overlay sandbox.Layer
	// libraries holds the overlays of dependencies that were built in the same way.
	libraries []sandbox.Layer
	// fuzzer has the compiler of an instrumented build.
	fuzzer chroot.Chroot
	// libFuzzer, if set, holds the library that harnesses are linked with.
	libFuzzer sandbox.Layer
}

// Tools returns a trusted image with the AFL++ that made an instrumented build.
func (v Variant) Tools() []sandbox.Layer {
	return v.fuzzer.Layers
}

// Using returns a variant that runs with a library's.
func (v Variant) Using(library Variant) Variant {
	v.libraries = append(slices.Clone(v.libraries), library.overlay)
	return v
}

// Instrumented builds the whole package anew, with the suite's AFL++.
func (b Builder) Instrumented(ctx context.Context, env chroot.Chroot, packages []string) (v Variant, err error) {
	v.flavour = instrumented
	if v.fuzzer, err = b.Base.WithFuzzer(ctx); err != nil {
		return v, err
	}
	return b.variant(ctx, v, "for AFL++", env, env.Digest()+v.fuzzer.Digest(), packages)
}

// Sanitized builds the package with the suite's compiler and its sanitizers.
func (b Builder) Sanitized(ctx context.Context, env chroot.Chroot, packages []string) (Variant, error) {
	return b.variant(ctx, Variant{flavour: sanitized}, "with sanitizers", env, env.Digest(), packages)
}

func (b Builder) variant(ctx context.Context, v Variant, how string, env chroot.Chroot, environment string, packages []string) (_ Variant, err error) {
	parts, err := b.parts(ctx)
	if err != nil {
		return v, err
	}
	// Only the machine code is wanted, which is in the first part.
	only := stage{part: parts[0], root: v.withCompiler(env.Layers), environment: environment}
	if b.Package.Commit != nil && only.part == bothKinds {
		only.part = archOnly
	}
	if v.Debs, err = b.build(ctx, b.plan(v.flavour, only), "building "+b.Package.String()+" "+how); err != nil {
		return v, err
	}
	v.overlay, _, err = b.unpack(ctx, v.flavour, v.Debs, packages)
	return v, err
}

// ForLibFuzzer returns an instrumented build whose harnesses are libFuzzer's programs.
func (v Variant) ForLibFuzzer(ctx context.Context) (Variant, error) {
	used := forTargets.Only("libfuzzer.sh")
	extended, err := v.fuzzer.Extend(ctx, chroot.Step{
		Name: "installing libFuzzer", Command: chroot.Script("libfuzzer.sh"), Files: used.With(nil), Key: []string{used.Digest},
	})
	v.flavour, v.libFuzzer = bridged, extended.Top()
	return v, err
}

// withCompiler slides AFL++ between a base and the layers made on that base.
// Both hold packages of one snapshot, so their files agree, and one install of
// clang serves every package of the suite.
func (v Variant) withCompiler(layers []sandbox.Layer) []sandbox.Layer {
	return slices.Concat(v.fuzzer.Layers, layers[max(0, len(v.fuzzer.Layers)-1):])
}
