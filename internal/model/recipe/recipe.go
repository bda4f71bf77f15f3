// Package recipe owns the description of how to run a source package: its
// targets, each with a harness or a command, seeds and a dictionary.
//
// Recipes are built in or come from the admin, never from the package.
package recipe

import (
	"fmt"
	"maps"
	"slices"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

// InputPlaceholder stands for the input file in a target's command.
const InputPlaceholder = "@@"

// TestSuite names the target that replays OLD's tests.
const TestSuite = report.TestSuite

// BuiltIn is the Origin of the recipes that the binary holds.
const BuiltIn = "built-in"

// Found is the Origin of a recipe that lilygate made up, for a package that has none.
const Found = "found"

// Recipe holds all of its content in memory, so that a job can carry it.
type Recipe struct {
	// Source is the recipe's name, and its main source package.
	Source string `json:"source"`
	// Also holds globs of the other source names that the recipe serves.
	Also []string `json:"also,omitempty"`
	// Packages holds globs of the built packages to install. Empty means all
	// but documentation.
	Packages []string `json:"packages,omitempty"`
	Trim
	Tree Tree `json:"tree,omitzero"`
	// Depends names other packages to install, and Setup is a script that then runs as root.
	Depends []string `json:"depends,omitempty"`
	Setup   []byte   `json:"setup,omitempty"`
	// Tests asks for OLD's test suite to be replayed on both versions.
	Tests bool `json:"tests,omitempty"`
	Ensemble
	Targets []Target `json:"targets"`
	// Origin is BuiltIn, Found, or the folder that the recipe was read from.
	Origin string `json:"origin"`
}

// NeedsTree reports whether the recipe uses the tree that a build leaves.
func (r Recipe) NeedsTree() bool {
	return r.Tests || slices.ContainsFunc(r.Targets, func(t Target) bool { return t.Internal })
}

// Ensemble is what is run besides AFL++.
type Ensemble struct {
	// LibFuzzer gives libFuzzer one of the cores, on each harness.
	LibFuzzer bool `json:"libfuzzer,omitempty" toml:"libfuzzer,omitempty"`
	// Sanitizers replays the corpus under AddressSanitizer and UBSan.
	Sanitizers bool `json:"sanitizers,omitempty" toml:"sanitizers,omitempty"`
}

// With returns all that either asks for.
func (e Ensemble) With(other Ensemble) Ensemble {
	return Ensemble{LibFuzzer: e.LibFuzzer || other.LibFuzzer, Sanitizers: e.Sanitizers || other.Sanitizers}
}

// Trim leaves out of a build what no target needs.
type Trim struct {
	// Profiles holds build profiles, such as nobiarch.
	Profiles []string `json:"profiles,omitempty" toml:"profiles,omitempty"`
	// ArchOnly leaves out the packages of the architecture all, as Debian's builders do.
	ArchOnly bool `json:"arch_only,omitempty" toml:"arch_only,omitempty"`
	// Script, if set, builds and installs in the place of debian/rules, and
	// ScriptDepends then stands for the source's Build-Depends.
	Script        []byte   `json:"build,omitempty" toml:"-"`
	ScriptDepends []string `json:"build_depends,omitempty" toml:"build_depends,omitempty"`
}

// Whole reports whether nothing is left out.
func (t Trim) Whole() bool {
	return len(t.Profiles) == 0 && !t.ArchOnly && t.Script == nil
}

// Target is one program to fuzz: either a harness or a packaged command.
type Target struct {
	Name string `json:"name"`
	// Harness names the file of Files to compile. It is empty for a command.
	Harness string `json:"harness,omitempty"`
	// Files holds the harness, its other sources and the recipe's headers, under names that have
	// no directory part.
	Files     map[string][]byte `json:"files,omitempty"`
	PkgConfig []string          `json:"pkg_config,omitempty"`
	CFlags    []string          `json:"cflags,omitempty"`
	Libs      []string          `json:"libs,omitempty"`
	// Command reads standard input, unless it holds InputPlaceholder or has a Feeding.
	Command []string `json:"command,omitempty"`
	Feeding
	// Interpreter says that an input is a program, which may start others and open files.
	Interpreter bool `json:"interpreter,omitempty"`
	// Internal compiles the harness with the build's own headers and objects.
	Internal bool `json:"internal,omitempty"`
	// Rough says that nobody has seen to it that the package is used as intended,
	// so that only a capability gained is a finding.
	Rough bool     `json:"rough,omitempty"`
	Seeds [][]byte `json:"seeds,omitempty"`
	// Dictionary holds decoded tokens.
	Dictionary [][]byte `json:"dictionary,omitempty"`
}

// Input is a way for a command to get its input, other than as a file.
type Input string

const (
	// Connection makes the input a client's side of a TCP connection.
	Connection Input = "connection"
	// Arguments makes the input's first line arguments, and the rest standard input.
	Arguments Input = "arguments"
)

// Feeding says how a server, or a privileged program, is run. It is zero for any other.
type Feeding struct {
	Input Input `json:"input,omitempty" toml:"input,omitempty"`
	// Port is the one that a server listens on. With none, it is started as by inetd.
	Port int `json:"port,omitempty" toml:"port,omitempty"`
	// User names who runs the command, and Setuid makes its effective user root.
	User   string `json:"user,omitempty" toml:"user,omitempty"`
	Setuid bool   `json:"setuid,omitempty" toml:"setuid,omitempty"`
	// Password is the right one, for a program that reads one from standard input.
	Password string `json:"password,omitempty" toml:"password,omitempty"`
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
	if t.Input != "" {
		parts = append(parts, fmt.Sprint(t.Input, " ", t.Port, " ", t.User, " ", t.Setuid))
	}
	if t.Internal {
		parts = append(parts, "internal")
	}
	return digest.Key(parts...)
}
