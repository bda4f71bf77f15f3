package recipe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/tomlfile"
)

// Tree says how a recipe serves upstream's own tree, which has no debian/.
type Tree struct {
	// Names holds what upstream calls the project, where that is not its source's name.
	Names []string `json:"names,omitempty" toml:"names,omitempty"`
	// Depends names the packages that the build needs, besides the usual tools.
	Depends []string `json:"build_depends,omitempty" toml:"build_depends,omitempty"`
	// Options are for the build system that is detected. Script, if set, builds in its place.
	Options []string `json:"options,omitempty" toml:"options,omitempty"`
	Script  []byte   `json:"build,omitempty" toml:"-"`
}

type manifestTree struct {
	Tree
	Build string `toml:"build,omitempty"`
}

var (
	// treeTools is the same for all projects, so that they share one chroot.
	treeTools = strings.Fields("autoconf automake autopoint bison cmake flex libtool meson ninja-build pkg-config")
	option    = regexp.MustCompile(`^[\w-][\w=/.,:+-]{0,254}$`)
)

func (t *manifestTree) check(at tomlfile.Place) []error {
	problems := slices.Concat(names(at.At("names"), t.Names, "a project"), names(at.At("build_depends"), t.Depends, "a package"), inside(at.At("build"), &t.Build))
	for i, given := range t.Options {
		if !option.MatchString(given) || t.Build != "" {
			problems = append(problems, at.At("options").Item(i).Errorf("%.80q: options are single plain words, and only for a build that is detected; put it in a build script", given))
		}
	}
	return problems
}

// OnTree returns the recipe as it builds an upstream tree, with some more packages.
func (r Recipe) OnTree(depends []string) Recipe {
	trim := Trim{Script: r.Script, ScriptDepends: slices.Concat(r.ScriptDepends, r.Tree.Depends, depends)}
	if r.Tree.Script != nil {
		trim.Script = r.Tree.Script
	} else if r.Script == nil {
		trim.Script = fmt.Appendf(nil, "bash /lilygate/detected.sh %s\n", strings.Join(r.Tree.Options, " "))
		trim.ScriptDepends = append(trim.ScriptDepends, treeTools...)
	}
	trim.ScriptDepends = slices.Compact(slices.Sorted(slices.Values(trim.ScriptDepends)))
	r.Trim, r.Packages = trim, nil
	return r
}

// ForProject returns the recipe of the first of a project's names that has one.
func (b *Book) ForProject(names []string) (Recipe, bool) {
	for _, name := range names {
		if r, found := b.For(name); found {
			return r, true
		}
		if i := slices.IndexFunc(b.recipes, func(r Recipe) bool { return slices.Contains(r.Tree.Names, name) }); i >= 0 {
			return b.recipes[i], true
		}
	}
	return Recipe{}, false
}
