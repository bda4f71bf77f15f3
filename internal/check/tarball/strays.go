package tarball

import (
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/report"
	"lilygate/internal/run/sandbox"
)

// Where the trees are mounted. Each has its files under tree/.
const tarballDir, tagDir, generatedDir, olderDir = "/tarball", "/tag", "/generated", "/older"

// stockFiles matches the folders from which the autotools copy files as they are.
const stockFiles = "/usr/share/a[cu][lt]o*"

// listing holds the content of each file of a tree, and the target of each link.
type listing map[string]digest.Digest

var strayFinder = sandbox.Jailed("strays", func(bool) (report.Strays, error) {
	var trees [4]listing
	for i, dir := range []string{tarballDir, tagDir, generatedDir, olderDir} {
		var err error
		if trees[i], err = list(dir + "/tree"); err != nil {
			return report.Strays{}, err
		}
	}
	stock := map[digest.Digest]bool{}
	dirs, _ := filepath.Glob(stockFiles) // The pattern is well formed.
	for _, dir := range dirs {
		files, _ := list(dir) // What cannot be read vouches for nothing.
		for _, content := range files {
			stock[content] = true
		}
	}
	return strays(trees[0], trees[1], trees[2], trees[3], stock), nil
})

func list(root string) (listing, error) {
	files := listing{}
	return files, filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(name, root+"/")], err = contentOf(name, entry)
		}
		return err
	})
}

func contentOf(name string, entry fs.DirEntry) (digest.Digest, error) {
	if !entry.Type().IsRegular() {
		target, _ := os.Readlink(name) // A device has none.
		return digest.Key("link", target), nil
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return digest.Sum(hash), err
}

// strays puts first what this release has changed, and of that the build system.
func strays(tarball, tag, generated, older listing, stock map[digest.Digest]bool) (s report.Strays) {
	for name, content := range tarball {
		stray := report.Stray{Path: name, How: report.NotInTag, Changed: older[name] != content}
		switch {
		case tag[name] == content:
			continue
		case generated[name] == content || tag[name] == "" && stock[content]:
			s.Generated = append(s.Generated, name)
			continue
		case tag[name] != "":
			stray.How = report.UnlikeTag
		case generated[name] != "":
			stray.How = report.UnlikeGenerated
		}
		s.Files = append(s.Files, stray)
	}
	rank := func(f report.Stray) int {
		byHand := f.How != report.UnlikeGenerated || path.Ext(f.Path) == ".m4"
		return slices.Index([]bool{f.Changed && byHand && budget.SteersBuild(f.Path), f.Changed && byHand, f.Changed, true}, true)
	}
	slices.SortFunc(s.Files, func(a, b report.Stray) int {
		if rank(a) != rank(b) {
			return rank(a) - rank(b)
		}
		return strings.Compare(a.Path, b.Path)
	})
	slices.Sort(s.Generated)
	s.Count, s.GeneratedCount = len(s.Files), len(s.Generated)
	s.Files, s.Generated = s.Files[:min(s.Count, maxStrays)], s.Generated[:min(s.GeneratedCount, maxStrays)]
	return s
}
