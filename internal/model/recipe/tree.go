package recipe

import (
	"fmt"
	"slices"
	"strings"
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

// treeTools is the same for all projects, so that they share one chroot.
var treeTools = strings.Fields("autoconf automake autopoint bison cmake flex libtool meson ninja-build pkg-config")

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
