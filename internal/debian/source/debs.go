package source

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lilygate/internal/blob"
)

// IsDeb reports whether a file's name is that of a binary package.
func IsDeb(name string) bool {
	return slices.Contains([]string{".deb", ".udeb", ".ddeb"}, strings.ToLower(filepath.Ext(name)))
}

// ImportDeb stores a local binary package, without looking into it.
func ImportDeb(path string, blobs *blob.Store) (File, error) {
	file, err := openRegular(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	sum, size, err := blobs.Put(file, MaxSize)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return File{Name: string(sum) + ".deb", Size: size, SHA256: sum}, nil
}

// ImportDebs stores the binary packages of an upload, which lie beside its .changes file in dir.
func (c Changes) ImportDebs(dir string, blobs *blob.Store) error {
	for _, deb := range c.Debs {
		if !isFileName(deb.Name) {
			return fmt.Errorf("%.80q is not a plain file name", deb.Name)
		}
		if err := importFile(dir, ".changes", deb, blobs); err != nil {
			return err
		}
	}
	return nil
}

// OfDebs names a release whose source is not at hand by its binary packages.
func OfDebs(name, version string, debs []Dependency) Package {
	pkg := Package{Name: name, Version: version}
	for _, deb := range debs {
		pkg.Files = append(pkg.Files, File{Name: string(deb.SHA256) + ".deb", SHA256: deb.SHA256})
	}
	return pkg
}
