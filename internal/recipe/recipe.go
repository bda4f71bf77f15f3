// Package recipe owns the description of how to run a source package: its
// targets, each with a harness or a command, seeds and a dictionary.
//
// Recipes are built in or come from the admin, never from the package.
package recipe

import (
	"maps"
	"slices"

	"lilygate/internal/digest"
)

// InputPlaceholder stands for the input file in a target's command.
const InputPlaceholder = "@@"

// BuiltIn is the Origin of the recipes that the binary holds.
const BuiltIn = "built-in"

// Recipe holds all of its content in memory, so that a job can carry it.
type Recipe struct {
	// Source is the recipe's name, and its main source package.
	Source string `json:"source"`
	// Also holds globs of the other source names that the recipe serves.
	Also []string `json:"also,omitempty"`
	// Packages holds globs of the built packages to install. Empty means all
	// but documentation.
	Packages []string `json:"packages,omitempty"`
	Targets  []Target `json:"targets"`
	// Origin is BuiltIn, or the folder that the recipe was read from.
	Origin string `json:"origin"`
}

// Target is one program to fuzz: either a harness or a packaged command.
type Target struct {
	Name string `json:"name"`
	// Harness names the file of Files to compile. It is empty for a command.
	Harness string `json:"harness,omitempty"`
	// Files holds the harness and the recipe's headers, under names that have
	// no directory part.
	Files     map[string][]byte `json:"files,omitempty"`
	PkgConfig []string          `json:"pkg_config,omitempty"`
	CFlags    []string          `json:"cflags,omitempty"`
	Libs      []string          `json:"libs,omitempty"`
	// Command reads standard input, unless it holds InputPlaceholder.
	Command []string `json:"command,omitempty"`
	Seeds   [][]byte `json:"seeds,omitempty"`
	// Dictionary holds decoded tokens.
	Dictionary [][]byte `json:"dictionary,omitempty"`
}

// Digest names what runs. Seeds and the dictionary only help to find inputs,
// so a corpus stays valid when they change.
func (t Target) Digest() digest.Digest {
	var files []string
	for _, name := range slices.Sorted(maps.Keys(t.Files)) {
		files = append(files, name, string(t.Files[name]))
	}
	parts := []string{t.Harness}
	for _, list := range [][]string{files, t.PkgConfig, t.CFlags, t.Libs, t.Command} {
		parts = append(parts, string(digest.Key(list...)))
	}
	return digest.Key(parts...)
}
