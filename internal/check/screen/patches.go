package screen

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/debian/source"
)

const (
	patchesDir = "debian/patches"
	seriesFile = patchesDir + "/series"
)

var quiltTarball = regexp.MustCompile(`\.(orig|debian)\.tar\.\w+$`)

// isQuilted reports the format 3.0 (quilt) by its two tarballs. What the tree says of its format does not bind dpkg-source.
func isQuilted(pkg source.Package) bool {
	isOther := func(f source.File) bool { return !quiltTarball.MatchString(f.Name) }
	return len(slices.DeleteFunc(slices.Clone(pkg.Files), isOther)) == 2
}

// appliedPatches names none if a vendor has a series of its own.
func appliedPatches(tree fs.FS) map[string]bool {
	series, err := fs.ReadFile(tree, seriesFile)
	if vendors, _ := fs.Glob(tree, patchesDir+"/*.series"); err != nil || len(vendors) > 0 {
		return nil
	}
	applied := map[string]bool{seriesFile: true}
	for line := range strings.Lines(string(series)) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
			applied[path.Join(patchesDir, words[0])] = true
		}
	}
	return applied
}
