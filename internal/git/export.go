package git

import (
	"archive/tar"
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/klauspost/compress/gzip"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/lang/literal"
)

// Limits on a tree, which a few objects can make as large as they like.
const (
	MaxSize    = 4 << 30
	maxEntries = 2_000_000
	maxDepth   = 128
	// maxReadSize is the largest file that is looked into, and maxChecks how many that steer the check are noted.
	maxReadSize = 4 << 20
	maxChecks   = 2000
)

// RecipeDir is where a tree may keep its own recipe.
const RecipeDir = ".lilygate"

// epoch is the time of every file, so that one tree always gives one tarball.
var epoch = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

// entry is a member of a tree, or of one of its submodules.
type entry struct {
	path string
	object.TreeEntry
	// blob is nil for a directory.
	blob *object.Blob
	// missing marks a submodule whose commit is not at hand.
	missing bool
}

// bulk is how much a tree holds.
type bulk struct {
	entries int
	size    int64
}

func (b bulk) check(depth int) error {
	switch {
	case b.entries > maxEntries || depth >= maxDepth:
		return fmt.Errorf("the tree has more than the limit of %d files, or of %d levels; review this commit by hand", maxEntries, maxDepth)
	case b.size > MaxSize:
		return fmt.Errorf("the tree is larger than the limit of %d GiB; review this commit by hand", MaxSize>>30)
	}
	return nil
}

// weigh looks at each distinct object once, so that a bomb is refused before any of it
// is unpacked. It leaves submodules, and what it cannot read, to the walk.
func (r *Repository) weigh(tree *object.Tree, depth int, known map[plumbing.Hash]bulk) (total bulk) {
	for _, member := range tree.Entries {
		if total.check(depth) != nil {
			break
		}
		below, seen := known[member.Hash]
		if !seen && member.Mode != filemode.Dir {
			below.size, _ = r.objects.EncodedObjectSize(member.Hash)
		} else if !seen {
			if subtree, err := object.GetTree(r.objects, member.Hash); err == nil {
				below = r.weigh(subtree, depth+1, known)
			}
		}
		known[member.Hash] = below
		total = bulk{entries: total.entries + 1 + below.entries, size: total.size + below.size}
	}
	return total
}

// walker counts what it passes.
type walker struct {
	top   *Repository
	visit func(entry) error
	bulk
}

func (w *walker) walk(r *Repository, tree *object.Tree, dir string) error {
	for _, member := range tree.Entries {
		e := entry{path: path.Join(dir, member.Name), TreeEntry: member}
		if strings.Contains(member.Name, "/") || slices.Contains([]string{"", ".", "..", ".git"}, member.Name) {
			return fmt.Errorf("the tree has a member called %.80q, which git would not check out either", member.Name)
		}
		w.entries++
		owner, below, err := w.open(r, &e)
		if err != nil {
			return fmt.Errorf("%.200q: %w; clone the repository without --filter", e.path, err)
		}
		if err := w.check(strings.Count(dir, "/")); err != nil {
			return err
		}
		if err = w.visit(e); err == nil && below != nil {
			err = w.walk(owner, below, e.path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// open completes an entry, and returns the tree below it, if there is one.
func (w *walker) open(r *Repository, e *entry) (owner *Repository, below *object.Tree, err error) {
	switch e.Mode {
	case filemode.Dir:
		below, err = object.GetTree(r.objects, e.Hash)
	case filemode.Submodule:
		for _, module := range w.top.submodules(e.path) {
			if c, err := object.GetCommit(module.objects, e.Hash); err == nil {
				below, err = c.Tree()
				return module, below, err
			}
		}
		e.missing = true
	default:
		if e.blob, err = object.GetBlob(r.objects, e.Hash); err == nil {
			w.size += e.blob.Size
		}
	}
	return r, below, err
}

func (c *Commit) each(visit func(entry) error) error {
	tree, err := c.object.Tree()
	if err == nil {
		err = c.repository.weigh(tree, 0, map[plumbing.Hash]bulk{}).check(0)
	}
	if err == nil {
		err = (&walker{top: c.repository, visit: visit}).walk(c.repository, tree, "")
	}
	if err != nil {
		return fmt.Errorf("commit %s: %w", Short(c.ID()), err)
	}
	return nil
}

func read(blob *object.Blob) ([]byte, error) {
	reader, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(io.LimitReader(reader, maxReadSize))
}

// Export writes the commit's files as they were committed, whatever .gitattributes
// says, as a compressed tarball. recipeDir names the folder of the tree's own recipe.
func (c *Commit) Export(out io.Writer, recipeDir string) (source.Commit, error) {
	described, shape := source.Commit{ID: c.ID(), Checks: map[string]digest.Digest{}, Missing: map[string]string{}}, sha256.New()
	buffered := bufio.NewWriterSize(out, 64<<10)
	packed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // The level is a valid one.
	tarball, hasRules := tar.NewWriter(packed), false
	err := c.each(func(e entry) error {
		content, err := e.write(tarball)
		fmt.Fprintf(shape, "%q %s\n", e.path, e.Mode)
		switch {
		case e.missing:
			described.Missing[e.path] = e.Hash.String()
		case e.Mode == filemode.Symlink:
			fmt.Fprintf(shape, "%q\n", content)
		case e.path == "debian/control":
			described.Control = firstStanza(content)
		case e.path == "debian/rules":
			hasRules = true
		case e.blob != nil && len(described.Checks) < maxChecks && steersCheck(e.path, content, recipeDir):
			described.Checks[e.path] = digest.Of(content)
		}
		return err
	})
	if described.Shape = digest.Sum(shape); !hasRules {
		described.Control = ""
	}
	if err != nil {
		return source.Commit{}, err
	}
	return described, errors.Join(tarball.Close(), packed.Close(), buffered.Flush())
}

func steersCheck(name string, content []byte, recipeDir string) bool {
	return strings.HasPrefix(name, recipeDir+"/") || literal.IsSource(name) && bytes.Contains(content, []byte("LLVMFuzzerTestOneInput"))
}

// write returns the content too, unless that is large.
func (e entry) write(tarball *tar.Writer) (content []byte, err error) {
	header := &tar.Header{Typeflag: tar.TypeDir, Name: e.path, Mode: 0o755, ModTime: epoch}
	if e.blob == nil {
		return nil, tarball.WriteHeader(header)
	}
	reader, err := e.blob.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if content, err = io.ReadAll(io.LimitReader(reader, maxReadSize)); err != nil {
		return nil, err
	}
	if e.Mode == filemode.Symlink {
		header.Typeflag, header.Linkname = tar.TypeSymlink, string(content)
		return content, tarball.WriteHeader(header)
	}
	if header.Typeflag, header.Size = tar.TypeReg, e.blob.Size; e.Mode != filemode.Executable {
		header.Mode = 0o644
	}
	if err = tarball.WriteHeader(header); err == nil {
		_, err = io.Copy(tarball, io.MultiReader(bytes.NewReader(content), reader))
	}
	return content, err
}

// firstStanza leaves out comments, which only debian/control may have.
func firstStanza(control []byte) string {
	var stanza strings.Builder
	for line := range strings.Lines(string(control)) {
		switch blank := strings.TrimSpace(line) == ""; {
		case blank && stanza.Len() > 0:
			return stanza.String()
		case !blank && line[0] != '#':
			stanza.WriteString(line)
		}
	}
	return stanza.String()
}
