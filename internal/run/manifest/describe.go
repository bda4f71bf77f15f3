package manifest

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/libdeps"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

// Control is what a binary package says of itself.
type Control struct {
	source.Dependency
	Source, SourceVersion string
}

// Describe reads the control file of a .deb that is in the blob store.
func Describe(ctx context.Context, w *chroot.Workshop, in chroot.Chroot, deb digest.Digest) (Control, error) {
	spec := sandbox.Spec{
		Root: in.Layers, Files: map[string]sandbox.File{"a.deb": {Path: w.Blobs.Path(deb)}}, Limits: sandbox.Limits{Time: timeout},
	}
	control, err := describer.Call(ctx, w.Sandbox, spec, path.Join(sandbox.FilesDir, "a.deb"))
	control.SHA256 = deb
	return control, err
}

var describer = sandbox.Jailed("control", func(file string) (c Control, err error) {
	text, err := exec.CommandContext(context.Background(), "/usr/bin/dpkg-deb", "--field", file, "Package", "Version", "Architecture", "Source").Output()
	if err != nil {
		return c, fmt.Errorf("dpkg-deb cannot read it: %w", err)
	}
	stanza, err := deb822.Parse(text)
	if err != nil {
		return c, err
	}
	c.Name, c.Version, c.Architecture = stanza.Get("Package"), stanza.Get("Version"), stanza.Get("Architecture")
	c.Source, c.SourceVersion = libdeps.BuiltFrom(stanza)
	return c, cmp.Or(source.CheckName(c.Source), source.CheckVersion(c.SourceVersion), dists.CheckWord("an architecture", c.Architecture))
})
