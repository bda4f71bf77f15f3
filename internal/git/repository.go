// Package git owns the reading of git repositories: finding a commit and its
// base, and making a source package of a commit's tree.
//
// It reads objects and references, and nothing else. It starts no program and
// never opens a repository's configuration, so no hook or filter can run.
package git

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// Repository is an open repository. It is not safe for concurrent use.
type Repository struct {
	// Root is the work tree, or the repository itself if that is bare.
	Root string

	// gitDir is the work tree's own, and commonDir the one that all work trees share.
	gitDir, commonDir string
	objects           *objectStore
	modules           []*Repository
}

// Open opens the repository that holds a directory.
func Open(dir string) (*Repository, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; name a git repository with --repo", err)
	}
	for ; ; root = filepath.Dir(root) {
		if r := openAt(root); r != nil {
			return r, cmp.Or(r.checkFormat(), r.objects.tooMany)
		}
		if root == "/" {
			return nil, fmt.Errorf("%s is in no git repository; name one with --repo", dir)
		}
	}
}

// openAt returns nil unless root is the top of a work tree, or a bare repository.
func openAt(root string) *Repository {
	for _, gitDir := range []string{follow(root, ".git", "gitdir:", filepath.Join(root, ".git")), root} {
		common := follow(gitDir, "commondir", "", gitDir)
		if exists(gitDir, "HEAD") && exists(common, "objects") {
			files := dotgit.NewRepositoryFilesystem(osfs.New(gitDir), osfs.New(common))
			return &Repository{Root: root, gitDir: gitDir, commonDir: common, objects: openObjects(files, common)}
		}
	}
	return nil
}

// follow reads a file that names a directory.
func follow(dir, name, prefix, otherwise string) string {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return otherwise
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(text), prefix))
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func (r *Repository) checkFormat() error {
	if exists(r.commonDir, "reftable") {
		return fmt.Errorf("%s keeps its references in a reftable, which cannot be read; clone it with --ref-format=files", r.Root)
	}
	return nil
}

// Close closes its files, and those of its submodules.
func (r *Repository) Close() error {
	err := r.objects.Close()
	for _, module := range r.modules {
		err = errors.Join(err, module.Close())
	}
	return err
}

// submodules returns the repositories in which the submodule at a path may be. Since a commit's
// id vouches for its content, it is not worth trusting .gitmodules to learn which one it is.
func (r *Repository) submodules(path string) []*Repository {
	if r.modules == nil {
		r.modules = []*Repository{}
		for _, dir := range []string{r.gitDir, r.commonDir} {
			_ = filepath.WalkDir(filepath.Join(dir, "modules"), r.visitModule) // There may be none.
		}
	}
	if own := openAt(filepath.Join(r.Root, path)); own != nil && own.gitDir == filepath.Join(own.Root, ".git") {
		r.modules = append(r.modules, own)
	}
	return r.modules
}

func (r *Repository) visitModule(dir string, entry fs.DirEntry, err error) error {
	switch {
	case err != nil || !entry.IsDir():
		return err
	case entry.Name() != "modules" && exists(filepath.Dir(dir), "HEAD"):
		return filepath.SkipDir
	}
	if module := openAt(dir); module != nil {
		r.modules = append(r.modules, module)
	}
	return nil
}
