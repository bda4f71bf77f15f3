package firstrun

import (
	"fmt"
	"regexp"
	"slices"

	"lilygate/internal/check"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/lang/javascript"
	"lilygate/internal/lang/native"
	"lilygate/internal/lang/perl"
	"lilygate/internal/lang/php"
	"lilygate/internal/lang/python"
	"lilygate/internal/lang/ruby"
	"lilygate/internal/lang/shell"
)

// loaders are asked in order whether a file is theirs.
var loaders = []lang.Loader{python.Loader, ruby.Loader, javascript.Loader, php.Loader, perl.Loader, shell.Loader, native.Loader}

// loaderOf returns an empty one if the language has none.
func loaderOf(language lang.Language) lang.Loader {
	if i := slices.IndexFunc(loaders, func(l lang.Loader) bool { return l.Language == language }); i >= 0 {
		return loaders[i]
	}
	return lang.Loader{}
}

// claimant returns the loader that takes a file by its name.
func claimant(name string) (lang.Loader, bool) {
	if i := slices.IndexFunc(loaders, func(l lang.Loader) bool { return l.Modules.MatchString(name) }); i >= 0 {
		return loaders[i], true
	}
	return lang.Loader{}, false
}

// occasion is the way in which a file comes to run. They are tried in this order.
type occasion int

const (
	onLoad occasion = iota
	onStart
	onHook
	onTest
)

// probe is one thing to run.
type probe struct {
	Occasion occasion
	// Package and Path name the file. A test is of no package.
	Package, Path string
	// Line is that of a hook's command.
	Line int
	// Language is the loader's, or a script's own.
	Language lang.Language
	// Args is the command, less --help or --version. It is empty for a module.
	Args []string
	// Sum is that of the file as it ships, if it is to be found so on the system.
	Sum digest.Digest
}

var versions = regexp.MustCompile(`\d+(\.\d+)*`)

// name is the same for a probe and its counterpart in the other version.
func (p probe) name() string {
	return fmt.Sprint(p.Occasion, versions.ReplaceAllString(usrmerge.Path(p.Path), "0"))
}

// maxHooks is how many distinct commands of hooks are run. Each takes a sandbox.
const maxHooks = 200

func hookProbes(hooks []check.Hook) (probes []probe) {
	seen := map[string]bool{}
	for _, h := range hooks {
		command := fmt.Sprintf("%q", h.Args)
		if seen[command] {
			continue
		}
		seen[command] = true
		args := append([]string{"/usr/bin/env", "--"}, h.Args...)
		probes = append(probes, probe{Occasion: onHook, Package: h.Package, Path: h.Path, Line: h.Line, Args: args})
	}
	return probes
}
