package build

import (
	"context"
	"path"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

// Archived is the archive's own build of a package.
type Archived struct {
	Debs
	// Overlay puts its files in the place of a genuine build's.
	Overlay sandbox.Layer
}

// Gather puts .debs that are in the blob store in a layer, as a build leaves them.
func (b Builder) Gather(ctx context.Context, stored []source.Dependency) (Debs, error) {
	key, files := []string{"gathered"}, map[string]sandbox.File{}
	copying := sandbox.Command{Args: []string{"/bin/cp", "--target-directory=/out"}}
	for _, deb := range stored {
		name := string(deb.SHA256) + ".deb"
		key, files[name] = append(key, name), sandbox.File{Path: b.Workshop.Blobs.Path(deb.SHA256)}
		copying.Args = append(copying.Args, path.Join(sandbox.FilesDir, name))
	}
	layer, made, err := cachedWithLogs(ctx, b, digest.Key(key...), func(layer sandbox.Layer) (outcome, error) {
		spec := sandbox.Spec{Root: b.Base.Layers, Files: files, Mounts: []sandbox.Mount{output(layer)}}
		log, err := b.Workshop.Run(ctx, "taking the archive's .debs of "+b.Package.String(), spec, copying)
		return outcome{Log: log}, err
	})
	return Debs{Layer: layer, Log: made.Log}, err
}

// Archived unpacks .debs that are in the blob store.
func (b Builder) Archived(ctx context.Context, stored []source.Dependency) (a Archived, err error) {
	names := make([]string, len(stored))
	for i, deb := range stored {
		names[i] = deb.Name
	}
	if a.Debs, err = b.Gather(ctx, stored); err == nil {
		a.Overlay, _, err = b.unpack(ctx, archived, a.Debs, names)
	}
	return a, err
}
