package git

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"lilygate/internal/debian/source"
)

// declarations says where a tree names its project.
var declarations = []struct {
	file string
	name *regexp.Regexp
}{
	{"debian/control", regexp.MustCompile(`(?im)^Source:\s*(\S+)`)},
	{"configure.ac", regexp.MustCompile(`(?m)^AC_INIT\(\s*\[?([\w+.-]+)`)},
	{"meson.build", regexp.MustCompile(`(?m)^project\(\s*'([\w+.-]+)`)},
	{"CMakeLists.txt", regexp.MustCompile(`(?im)^\s*project\s*\(\s*"?([\w+.-]+)`)},
}

var (
	folderEnding = regexp.MustCompile(`\.git$|[-_]v?\d[\w.+~-]*$`)
	notInName    = regexp.MustCompile(`[^a-z0-9+.]+`)
)

// Names returns what the project may be called, the likeliest first, as names that suit a source package.
func (c *Commit) Names() (names []string) {
	for _, d := range declarations {
		if file, err := c.object.File(d.file); err == nil {
			content, _ := read(&file.Blob) // The export will say what is wrong with it.
			if match := d.name.FindSubmatch(content); match != nil {
				names = append(names, string(match[1]))
			}
		}
	}
	names = append(names, folderEnding.ReplaceAllString(filepath.Base(c.repository.Root), ""), "project")
	for i, name := range names {
		names[i] = strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "+.-")
	}
	return slices.DeleteFunc(names, func(name string) bool { return source.CheckName(name) != nil })
}

// Has reports whether the commit has a file or a folder.
func (c *Commit) Has(name string) bool {
	tree, err := c.object.Tree()
	if err == nil {
		_, err = tree.FindEntry(name)
	}
	return err == nil
}

// Folder returns the regular files below a folder of the commit's, if they have no more than limit bytes.
func (c *Commit) Folder(dir string, limit int64) (fs.FS, error) {
	tree, err := c.object.Tree()
	if err == nil && dir != "." {
		tree, err = tree.Tree(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%s in commit %s: %w", dir, Short(c.ID()), err)
	}
	// A zip file is the one file system in memory that the standard library has outside its tests.
	var packed bytes.Buffer
	files, w := zip.NewWriter(&packed), &walker{top: c.repository}
	w.visit = func(e entry) error {
		if w.size > limit {
			return fmt.Errorf("%s is larger than the limit of %d MiB", dir, limit>>20)
		} else if e.blob == nil || e.Mode == filemode.Symlink {
			return nil
		}
		file, err := files.CreateHeader(&zip.FileHeader{Name: e.path})
		reader, readErr := e.blob.Reader()
		if err := errors.Join(err, readErr); err != nil {
			return err
		}
		defer reader.Close()
		_, err = io.Copy(file, reader)
		return err
	}
	if err := errors.Join(w.walk(c.repository, tree, ""), files.Close()); err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
}

// Within returns a path of the host's as the tree spells it, if it lies in the work tree.
func (r *Repository) Within(path string) (string, bool) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", false
	}
	// Links are followed only up to the work tree, since those inside it are the commit's to choose.
	for above := path; above != "/"; above = filepath.Dir(above) {
		if resolved, _ := filepath.EvalSymlinks(above); resolved == r.Root {
			relative, err := filepath.Rel(above, path)
			return relative, err == nil
		}
	}
	return "", false
}
