package build

import (
	"context"
	"fmt"
	"slices"

	"lilygate/internal/debian/source"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// Supply is binary packages that take the place of the suite's, wherever one is needed.
type Supply struct {
	// Stored are in the blob store, and Built in layers.
	Stored []source.Dependency
	Built  []sandbox.Layer
}

// IsEmpty reports whether the suite's own packages serve.
func (s Supply) IsEmpty() bool {
	return len(s.Stored)+len(s.Built) == 0
}

// With returns a supply that has a build's .debs too.
func (s Supply) With(debs Debs) Supply {
	s.Built = append(slices.Clone(s.Built), debs.Layer)
	return s
}

// supplied returns the base, with the supply on offer.
func (b Builder) supplied(ctx context.Context) (chroot.Chroot, error) {
	if b.Supply.IsEmpty() {
		return b.Base, nil
	}
	used, files := own.Only("supply.sh"), map[string]sandbox.File{}
	step := chroot.Step{Name: "putting other dependencies in place for " + b.Package.String(), Command: chroot.Script("supply.sh"), Key: []string{used.Digest}}
	for _, deb := range b.Supply.Stored {
		files[string(deb.SHA256)+".deb"] = sandbox.File{Path: b.Workshop.Blobs.Path(deb.SHA256)}
		step.Key = append(step.Key, string(deb.SHA256))
	}
	for i, layer := range b.Supply.Built {
		step.Mounts, step.Key = append(step.Mounts, sandbox.Mount{Layer: layer, At: fmt.Sprint("/debs/", i)}), append(step.Key, layer.Key())
	}
	step.Files = used.With(files)
	return b.Base.Offering(b.Supply.Stored, b.Supply.Built).Extend(ctx, step)
}

// Binaries lists the ELF files of some of a build's packages.
func (b Builder) Binaries(ctx context.Context, debs Debs, packages []string) ([]string, error) {
	_, binaries, err := b.unpack(ctx, genuine, debs, packages)
	return binaries, err
}
