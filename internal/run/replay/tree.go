package replay

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

const (
	buildDir = "/build"
	// contentsDir is beside the source tree, so that a hard link can put a content where a command reads it.
	contentsDir = buildDir + "/contents"
)

// tops hold all that a command may read of the package's, and all that it may make.
var tops = []string{buildDir, "/tmp"}

// isInside reports whether a path begins in one of the tops, and ends below the same.
func isInside(name string) bool {
	return slices.ContainsFunc(tops, func(top string) bool {
		return strings.HasPrefix(name, top+"/") && strings.HasPrefix(path.Clean(name), top+"/")
	})
}

// folderOf does not clean a path, as path.Dir would.
func folderOf(name string) string {
	return name[:strings.LastIndex(name, "/")]
}

// tree is where commands run. The package chose its paths, so none of them may lead out of the tops.
type tree struct {
	roots map[string]*os.Root
	// record is the folder of the contents that no command makes.
	record  string
	owner   sandbox.User
	folders map[string]bool
}

// openTree leaves the tops open until the sandbox ends.
func openTree(record string, owner sandbox.User) (t *tree, err error) {
	t = &tree{roots: map[string]*os.Root{}, record: record, owner: owner, folders: map[string]bool{}}
	for _, top := range tops {
		if t.roots[top], err = os.OpenRoot(top); err != nil {
			return nil, err
		}
	}
	// Its owner could put something else in the place of the contents.
	return t, os.Chown(buildDir, 0, 0)
}

// at takes a path that is inside.
func (t *tree) at(name string) (*os.Root, string) {
	top, below, _ := strings.Cut(path.Clean(name)[1:], "/")
	return t.roots["/"+top], below
}

func stored(d digest.Digest) string {
	return path.Join(contentsDir, string(d))
}

// makeFolder makes each that a path leads through, also those that it leaves again by "..".
func (t *tree) makeFolder(name string) error {
	if name == "" || t.folders[name] {
		return nil
	}
	t.folders[name] = true
	if err := t.makeFolder(folderOf(name)); err != nil || !isInside(name) {
		return err
	}
	root, below := t.at(name)
	err := root.Mkdir(below, 0o755)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return errors.Join(err, root.Lchown(below, t.owner.UID, t.owner.GID))
}

// put gives a path a content.
func (t *tree) put(name string, d digest.Digest) error {
	contents, from := t.at(stored(d))
	if _, err := contents.Lstat(from); err != nil {
		data, err := os.ReadFile(path.Join(t.record, string(d)))
		if err := errors.Join(err, contents.WriteFile(from, data, 0o644)); err != nil {
			return err
		}
	}
	t.remove(name) // An earlier command may have left something there.
	if root, to := t.at(name); root == contents {
		return root.Link(from, to)
	}
	return t.copy(stored(d), name)
}

// take makes a command's output the content that stands for d.
func (t *tree) take(name string, d digest.Digest) error {
	return t.copy(name, stored(d))
}

func (t *tree) read(name string) ([]byte, error) {
	root, below := t.at(name)
	return root.ReadFile(below)
}

func (t *tree) copy(from, to string) error {
	data, err := t.read(from)
	if err != nil {
		return err
	}
	root, below := t.at(to)
	return root.WriteFile(below, data, 0o644)
}

func (t *tree) remove(name string) {
	root, below := t.at(name)
	_ = root.Remove(below) // What stays is in nobody's way, or fails the next command.
}
