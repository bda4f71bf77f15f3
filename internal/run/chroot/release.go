package chroot

import (
	"fmt"
	"os"
	"slices"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/debian/dists"
)

// customs is what the Release files of a suite and its bases say about how its packages are built.
type customs struct {
	// launchpad is true of Ubuntu's suites, and of those that are laid over one.
	launchpad bool
	// notAutomatic says that apt passes over the versions of an overlay unless it is told otherwise.
	notAutomatic bool
}

// asBuildersSee returns a snapshot with the components from which its builds take packages.
func (w *Workshop) asBuildersSee(snapshot *dists.Snapshot) (*dists.Snapshot, customs, error) {
	if snapshot == nil {
		return nil, customs{}, nil
	}
	base, found, err := w.asBuildersSee(snapshot.Base)
	if err != nil {
		return nil, found, err
	}
	release, err := w.readRelease(snapshot)
	if err != nil {
		return nil, found, err
	}
	seen := *snapshot
	seen.Base = base
	if release.Get("Origin") != "Ubuntu" {
		found.notAutomatic = found.notAutomatic || release.Yes("NotAutomatic")
		return &seen, found, nil
	}
	// Even what is in main builds with universe, and AFL++ is there. update.sh sees to Ubuntu's NotAutomatic pockets.
	found.launchpad = true
	for _, component := range []string{"main", "universe"} {
		if !slices.Contains(seen.Components, component) {
			seen.Components = append(slices.Clone(seen.Components), component)
		}
	}
	return &seen, found, nil
}

func (w *Workshop) readRelease(snapshot *dists.Snapshot) (deb822.Stanza, error) {
	text, err := os.ReadFile(w.Blobs.Path(snapshot.Release))
	if err != nil {
		return deb822.Stanza{}, fmt.Errorf("suite %s: its Release file is not in the file store; read the suite again: %w",
			snapshot.Suite.Name, err)
	}
	return deb822.Parse(text)
}

// IsLaunchpads reports whether the chroot is of a suite that Launchpad builds, and not Debian's build daemons.
func (c Chroot) IsLaunchpads() bool {
	return c.customs.launchpad
}
