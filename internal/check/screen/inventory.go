package screen

import (
	"slices"
	"strings"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

// holders lists what the files of some builds can do, but for those in a language that is parsed.
func holders(builds []build) (all []report.Holder) {
	for _, files := range code(builds) {
		for _, f := range files {
			seen := map[capability.Capability]bool{}
			for _, use := range f.Uses {
				if !seen[use.Capability] {
					seen[use.Capability], all = true, append(all, report.Holder{Capability: use.Capability, Path: f.Path})
				}
			}
		}
	}
	return all
}

// namedFunction returns the innermost function of a use that has a name, since a stripped file has only those of its exports.
func namedFunction(use capability.Use) string {
	for _, function := range slices.Backward(use.Path) {
		if !strings.Contains(function, "0x") {
			return function
		}
	}
	return ""
}

// addScopes names every function that has more uses of a gain's capability than it had. A gain shows one file,
// but answers for all, so a waiver of one function must not carry another past the reviewer.
func addScopes(gain *report.Gain, older, newer []File) {
	type site struct {
		architecture, file, use string
		onLoad                  bool
	}
	each := func(files []File, visit func(site, capability.Use)) {
		for _, f := range files {
			for _, use := range slices.Concat(f.Uses, f.Borrowed) {
				if use.Capability == gain.Capability {
					visit(site{f.Architecture, f.name(), siteOf(use), use.Entry == capability.OnLoad}, use)
				}
			}
		}
	}
	had := map[site]int{}
	each(older, func(s site, _ capability.Use) { had[s]++ })
	gain.AddScope(gain.Uses[0], namedFunction(gain.Uses[0]), "")
	each(newer, func(s site, use capability.Use) {
		if had[s]--; had[s] < 0 {
			gain.AddScope(use, namedFunction(use), "")
		}
	})
}
