package source

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"lilygate/internal/blob"
	"lilygate/internal/digest"
)

// TreeName is the one file of a package that was made of a commit.
const TreeName = "tree.tar.gz"

// Commit describes a package that is a git commit's tree, and has no .dsc.
type Commit struct {
	ID string `json:"id"`
	// Branch is set if a watch brought it.
	Branch string `json:"branch,omitempty"`
	// Control is the first stanza of debian/control, if the tree can be built as a Debian package.
	Control string `json:"control,omitempty"`
	// Shape names all of the tree but the content of its regular files.
	Shape digest.Digest `json:"shape"`
	// Checks holds its harnesses, and the files of its recipe.
	Checks map[string]digest.Digest `json:"checks,omitempty"`
	// Missing holds the commit of each submodule that was not at hand, and is left empty.
	Missing map[string]string `json:"missing,omitempty"`
}

// FromCommit stores the tarball that export writes.
func FromCommit(name, version string, blobs *blob.Store, export func(io.Writer) (Commit, error)) (Package, error) {
	pkg, tarball := Package{Name: name, Version: version, Commit: &Commit{}}, File{Name: TreeName}
	reader, writer := io.Pipe()
	exported := make(chan struct{})
	go func() {
		defer close(exported)
		var err error
		*pkg.Commit, err = export(writer)
		writer.CloseWithError(err)
	}()
	var err error
	tarball.SHA256, tarball.Size, err = blobs.Put(reader, MaxSize)
	reader.CloseWithError(err)
	<-exported
	pkg.Files = []File{tarball}
	return pkg, err
}

// CheckSubmodules refuses a commit that changes a submodule of which a side is not at hand.
func (c *Commit) CheckSubmodules(base *Commit, has func(dir string) bool) error {
	for _, path := range slices.Sorted(maps.Keys(c.Missing)) {
		if base.Missing[path] != c.Missing[path] {
			return missingSubmodule(path, c.Missing[path])
		}
	}
	for _, path := range slices.Sorted(maps.Keys(base.Missing)) {
		if has(path) {
			return missingSubmodule(path, base.Missing[path])
		}
	}
	return nil
}

func missingSubmodule(path, id string) error {
	return fmt.Errorf(`the submodule %.200q has changed, and its commit %s is not at hand; run "git submodule update --init --recursive", without --depth`, path, id)
}

// ChangedChecks returns those of a base's harnesses and recipe files that the commit changes, and those that it removes.
func (c *Commit) ChangedChecks(base *Commit) (changed, removed []string) {
	for _, path := range slices.Sorted(maps.Keys(base.Checks)) {
		if content, kept := c.Checks[path]; !kept {
			removed = append(removed, path)
		} else if content != base.Checks[path] {
			changed = append(changed, path)
		}
	}
	return changed, removed
}
