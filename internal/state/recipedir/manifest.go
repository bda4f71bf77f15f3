package recipedir

import (
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/recipe"
	"lilygate/internal/tomlfile"
)

// ManifestName is the file that makes a directory a recipe.
const ManifestName = "recipe.toml"

// manifest is a recipe.toml.
type manifest struct {
	Source   string   `toml:"source,omitempty"`
	Also     []string `toml:"also,omitempty"`
	Packages []string `toml:"packages,omitempty"`
	recipe.Trim
	Build   string   `toml:"build,omitempty"`
	Depends []string `toml:"depends,omitempty"`
	Setup   string   `toml:"setup,omitempty"`
	Tests   bool     `toml:"tests,omitempty"`
	recipe.Ensemble
	Tree    manifestTree     `toml:"tree,omitempty"`
	Targets []manifestTarget `toml:"target,omitempty"`
}

type manifestTree struct {
	recipe.Tree
	Build string `toml:"build,omitempty"`
}

type manifestTarget struct {
	Name        string   `toml:"name,omitempty"`
	Harness     string   `toml:"harness,omitempty"`
	PkgConfig   []string `toml:"pkg_config,omitempty"`
	CFlags      []string `toml:"cflags,omitempty"`
	Libs        []string `toml:"libs,omitempty"`
	Command     []string `toml:"command,omitempty"`
	Seeds       string   `toml:"seeds,omitempty"`
	Dictionary  string   `toml:"dictionary,omitempty"`
	Interpreter bool     `toml:"interpreter,omitempty"`
	Internal    bool     `toml:"internal,omitempty"`
	Rough       bool     `toml:"rough,omitempty"`
	Sources     []string `toml:"sources,omitempty"`
	recipe.Feeding
}

var (
	sourceName = regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]{1,127}$`)
	option     = regexp.MustCompile(`^[\w-][\w=/.,:+-]{0,254}$`)
)

// check tidies the manifest's spelling, and returns everything wrong with it.
func (m *manifest) check(at tomlfile.Place) []error {
	var problems []error
	m.Source = strings.ToLower(strings.TrimSpace(m.Source))
	if !sourceName.MatchString(m.Source) {
		problems = append(problems, at.At("source").Errorf(
			`%.80q is not the name of a source package; write one such as source = "lua5.4"`, m.Source))
	}
	problems = append(problems, tomlfile.PackageGlobs(at.At("also"), m.Also)...)
	problems = append(problems, tomlfile.PackageGlobs(at.At("packages"), m.Packages)...)
	problems = append(problems, names(at.At("profiles"), m.Profiles, "a build profile")...)
	problems = append(problems, names(at.At("depends"), m.Depends, "a package")...)
	problems = append(problems, inside(at.At("setup"), &m.Setup)...)
	problems = slices.Concat(problems, m.checkBuild(at), m.Tree.check(at.At("tree")))

	targets := at.At("target")
	if len(m.Targets) == 0 && !m.Tests {
		return append(problems, targets.Errorf("missing; add a [[target]] table with a name, and a harness or a command"))
	}
	if len(m.Targets) > MaxTargets {
		return append(problems, targets.Item(MaxTargets).Errorf("more than the limit of %d targets; merge some", MaxTargets))
	}
	seen := map[string]bool{}
	for i := range m.Targets {
		target := &m.Targets[i]
		problems = append(problems, target.check(targets.Item(i))...)
		if m.Tests && target.Name == recipe.TestSuite {
			problems = append(problems, targets.Item(i).At("name").Errorf(
				"with tests = true, that is the name of the test suite; choose another"))
		}
		if seen[target.Name] {
			problems = append(problems, targets.Item(i).At("name").Errorf("two targets are called %.80q; rename one",
				target.Name))
		}
		seen[target.Name] = true
	}
	return problems
}

func (m *manifest) checkBuild(at tomlfile.Place) []error {
	problems := append(inside(at.At("build"), &m.Build), names(at.At("build_depends"), m.ScriptDepends, "a package")...)
	if m.Build == "" && len(m.ScriptDepends) > 0 {
		problems = append(problems, at.At("build_depends").Errorf(
			"it is for a build script; add the key build, or remove this one"))
	}
	for _, key := range []string{"packages", "profiles", "arch_only"} {
		if m.Build != "" && at.At(key).Given() {
			problems = append(problems, at.At(key).Errorf(
				"a build script takes the place of debian/rules and its packages; remove the key"))
		}
	}
	return problems
}

func (t *manifestTree) check(at tomlfile.Place) []error {
	problems := slices.Concat(
		names(at.At("names"), t.Names, "a project"),
		names(at.At("build_depends"), t.Depends, "a package"),
		inside(at.At("build"), &t.Build),
	)
	for i, given := range t.Options {
		if !option.MatchString(given) || t.Build != "" {
			problems = append(problems, at.At("options").Item(i).Errorf(
				"%.80q: options are single plain words, and only for a build that is detected; put it in a build script",
				given))
		}
	}
	return problems
}

func (t *manifestTarget) check(at tomlfile.Place) []error {
	var problems []error
	if !recipe.IsPlain(t.Name) {
		problems = append(problems, at.At("name").Errorf(
			"%.80q cannot name a target; use 1 to 64 ASCII letters, digits and _+.-", t.Name))
	}
	problems = append(problems, inside(at.At("seeds"), &t.Seeds)...)
	problems = append(problems, inside(at.At("dictionary"), &t.Dictionary)...)
	problems = append(problems, t.checkFeeding(at)...)
	switch {
	case (t.Harness == "") == (len(t.Command) == 0):
		return append(problems, at.Errorf("needs either a harness or a command; give exactly one"))
	case t.Harness == "":
		return append(problems, t.checkCommand(at)...)
	}
	t.Harness = path.Clean(t.Harness)
	if !recipe.IsHarness(t.Harness) {
		problems = append(problems, at.At("harness").Errorf(
			"%.80q cannot be a harness; name a .c, .cc, .cpp, .py, .go or .rs file beside %s", t.Harness, ManifestName))
	}
	for i, name := range t.Sources {
		if !recipe.IsSource(name) {
			problems = append(problems, at.At("sources").Item(i).Errorf(
				"%.80q cannot be compiled; name a .c, .cc or .cpp file beside %s", name, ManifestName))
		}
	}
	return problems
}

func (t *manifestTarget) checkCommand(at tomlfile.Place) []error {
	var problems []error
	if program := t.Command[0]; !path.IsAbs(program) || strings.ContainsAny(program, " \t") {
		problems = append(problems, at.At("command").Errorf(
			`%.80q is not a program's absolute path; give each word apart, as in ["/usr/bin/tiffinfo", "-D", "@@"]`, program))
	}
	for _, key := range []string{"pkg_config", "cflags", "libs", "internal", "sources"} {
		if at.At(key).Given() {
			problems = append(problems, at.At(key).Errorf("a command is not compiled; remove the key"))
		}
	}
	return problems
}

func (t *manifestTarget) checkFeeding(at tomlfile.Place) []error {
	t.Input, t.User = recipe.Input(strings.ToLower(strings.TrimSpace(string(t.Input)))), strings.TrimSpace(t.User)
	var problem error
	switch {
	case t.Feeding == recipe.Feeding{}:
		return nil
	case t.Input != recipe.Connection && t.Input != recipe.Arguments:
		problem = at.At("input").Errorf(
			`port, user, setuid and password go with input = "connection" or "arguments"; give one of those`)
	case len(t.Command) == 0 || strings.Contains(strings.Join(t.Command, " "), recipe.InputPlaceholder):
		problem = at.At("input").Errorf("it needs a command with no %s in it", recipe.InputPlaceholder)
	case t.Port < 0 || t.Port > math.MaxUint16 || t.Port != 0 && t.Input != recipe.Connection:
		problem = at.At("port").Errorf(`a server has a port from 1 to 65535, and input = "connection"`)
	case t.Password != "" && t.Input != recipe.Arguments:
		problem = at.At("password").Errorf(
			`only a program with input = "arguments" is checked for letting a wrong password in; remove the key`)
	case t.User != "" && !recipe.IsPlain(t.User):
		problem = at.At("user").Errorf("%.80q cannot name a user; give one that the package or the set-up script makes", t.User)
	default:
		return nil
	}
	return []error{problem}
}

// names tidies a list of words that become arguments in the sandbox.
func names(at tomlfile.Place, list []string, what string) (problems []error) {
	for i, name := range list {
		if list[i] = strings.ToLower(strings.TrimSpace(name)); !sourceName.MatchString(list[i]) {
			problems = append(problems, at.Item(i).Errorf(
				"%.80q is not the name of %s; list each name separately, with no version", name, what))
		}
	}
	return problems
}

// inside tidies an optional path, which must stay in the recipe's directory.
func inside(at tomlfile.Place, name *string) []error {
	if *name == "" {
		return nil
	}
	*name = path.Clean(*name)
	if !fs.ValidPath(*name) || *name == "." {
		return []error{at.Errorf("%.80q is not inside the recipe's directory; move it there, or link to it", *name)}
	}
	return nil
}
