package screen

import (
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/debian/source"
)

const patchesDir = "debian/patches/"

var quiltTarball = regexp.MustCompile(`\.(orig|debian)\.tar\.\w+$`)

// isQuilted reports the format 3.0 (quilt) by its two tarballs. What the tree says of its format does not bind dpkg-source.
func isQuilted(pkg source.Package) bool {
	isOther := func(f source.File) bool { return !quiltTarball.MatchString(f.Name) }
	return len(slices.DeleteFunc(slices.Clone(pkg.Files), isOther)) == 2
}

// appliedPatches returns each vendor's series, and the patches that all of them name.
func appliedPatches(tree fs.FS) map[string]bool {
	all, _ := fs.Glob(tree, patchesDir+"*series") // The pattern is sound.
	applied, named := map[string]bool{}, map[string]int{}
	for _, series := range all {
		text, _ := fs.ReadFile(tree, series) // What cannot be read names nothing.
		applied[series] = true
		for name := range namesIn(string(text)) {
			if named[name]++; named[name] == len(all) && slices.Contains(all, patchesDir+"series") {
				applied[name] = true
			}
		}
	}
	return applied
}

func namesIn(series string) map[string]bool {
	names := map[string]bool{}
	for line := range strings.Lines(series) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' && filepath.IsLocal(words[0]) {
			names[path.Join(patchesDir, words[0])] = true
		}
	}
	return names
}

// mayBePatch reports a file that debian/rules may apply, if dpkg-source has not.
func mayBePatch(name string) bool {
	return strings.HasPrefix(name, patchesDir) && !strings.HasPrefix(path.Base(name), "README")
}
