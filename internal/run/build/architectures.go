package build

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// maxOthers is several times the architectures that Debian has.
const maxOthers = 100

// Architectures is what a source is built for, as dpkg reads its .dsc and its debian/control.
type Architectures struct {
	// Here is this machine's.
	Here string
	// Native says that some package is built for it, and Independent that some is of the architecture all.
	Native, Independent bool
	// Others holds the names and wildcards that do not cover it.
	Others []string
}

// Foreign reports whether all of the source's machine code is for other processors.
func (a Architectures) Foreign() bool {
	return !a.Native && len(a.Others) > 0
}

// Architectures says what the package is built for. It is zero for a commit.
func (b Builder) Architectures(ctx context.Context) (Architectures, error) {
	_, architectures, err := b.unpackSource(ctx)
	return architectures, err
}

func (b Builder) unpackSource(ctx context.Context) (sandbox.Layer, Architectures, error) {
	used := own.Only("tree.sh", "checkout.sh", "architectures.pl")
	key := digest.Key(append([]string{"tree", used.Digest, string(b.Package.Digest())}, b.Trim.Profiles...)...)
	return cached(ctx, b, key, func(layer sandbox.Layer) (a Architectures, err error) {
		var said bytes.Buffer
		spec := sandbox.Spec{
			Root: b.Base.Layers, Files: used.With(b.Files()), Mounts: []sandbox.Mount{output(layer)}, Stdout: &said,
		}
		unpack := chroot.Script("tree.sh", append([]string{b.origin()}, b.Trim.Profiles...)...)
		_, err = b.Workshop.Run(ctx, "unpacking "+b.Package.String(), spec, unpack)
		if err != nil || b.Package.Commit != nil {
			return a, err
		}
		if err := json.Unmarshal(said.Bytes(), &a); err != nil {
			return a, fmt.Errorf("read the architectures of %s: %w", b.Package, err)
		}
		a.Others = a.Others[:min(len(a.Others), maxOthers)]
		for i, name := range a.Others {
			a.Others[i] = fmt.Sprintf("%.40s", name)
		}
		return a, nil
	})
}

// part is what one run of dpkg-buildpackage makes. The scripts know these names too.
type part string

const (
	archOnly  part = "any"
	indepOnly part = "all"
	bothKinds part = "binary"
	// scripted is what a recipe's own script builds.
	scripted part = "script"
)

// parts returns the builds that the suite's build daemons would make for this machine, that of the machine code first.
func (b Builder) parts(ctx context.Context) ([]part, error) {
	if only := b.onlyPart(); only != bothKinds || b.Package.Commit != nil {
		return []part{only}, nil
	}
	a, err := b.Architectures(ctx)
	switch {
	case b.Base.IsLaunchpads() && a.Here == "amd64":
		// Launchpad has no builder for the architecture all. That of amd64 makes both kinds at once.
		return []part{bothKinds}, err
	case !a.Independent:
		return []part{archOnly}, err
	case !a.Native:
		return []part{indepOnly}, err
	default:
		return []part{archOnly, indepOnly}, err
	}
}

// onlyPart is the part of a build that is made in one go.
func (b Builder) onlyPart() part {
	switch {
	case b.Trim.Script != nil:
		return scripted
	case b.Trim.ArchOnly:
		return archOnly
	default:
		return bothKinds
	}
}

// needs returns those of a source's relation fields that bear on a part.
func (p part) needs(relations string) string {
	unwanted, narrows := map[part]string{archOnly: "-Indep", indepOnly: "-Arch"}[p]
	var fields strings.Builder
	for field := range strings.Lines(relations) {
		name, _, _ := strings.Cut(field, ":")
		if !narrows || !strings.HasSuffix(name, unwanted) {
			fields.WriteString(field)
		}
	}
	return fields.String()
}
