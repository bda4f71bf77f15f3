package screen

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"lilygate/internal/check/parsed"
	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

// family names the files whose capabilities excuse one another. What a script could do is no precedent for machine code.
func family(language lang.Language) lang.Language {
	if language == lang.C || language == lang.Assembly {
		return lang.Machine
	}
	return language
}

// code returns the files that were read, by family. What dpkg runs is for the installation's checks.
func code(builds []build) map[lang.Language][]File {
	files := map[lang.Language][]File{}
	for _, b := range builds {
		for _, e := range b.files {
			if r := b.readings[keyOf(e)]; r.Language != "" && r.Unread == "" && !parsed.Reads(r.Language) && !e.IsControl() {
				r.Code.Package, r.Code.Architecture = e.Package, cmp.Or(b.architecture, r.Code.Architecture)
				files[family(r.Language)] = append(files[family(r.Language)], r.Code)
			}
		}
	}
	return files
}

// gains returns those that hold the release, and a sentence on each of the others.
func (s *shipment) gains() (held []report.Gain, noted []string) {
	if len(s.changed) == 0 {
		return nil, nil
	}
	older, newer := code(s.older), code(s.newer)
	if s.isBusy() {
		newer[lang.Shell] = withoutPlainEval(newer[lang.Shell])
	}
	for _, language := range slices.Sorted(maps.Keys(newer)) {
		for _, g := range Gains(older[language], newer[language]) {
			gain := s.describe(g, newer[language])
			if s.task.Old == nil && g.Finding {
				gain, g.Finding = needless(gain)
			}
			if g.Finding {
				addScopes(&gain, older[language], newer[language])
				held = append(held, gain)
			} else if g.Use.Capability.IsGrave() {
				noted = append(noted, gain.Can()+".")
			}
		}
	}
	return held, noted
}

// manyFiles is how many may change in a release that has barely changed.
const manyFiles = 50

// isBusy reports whether more have, on any one architecture and besides the documentation.
func (s *shipment) isBusy() bool {
	names := map[string]bool{}
	for _, f := range s.changed {
		if !f.IsControl() && !strings.HasPrefix(f.Path, "/usr/share/doc/") && !lang.IsProse(f.Path) {
			names[portable(f.Entry).Path] = true
		}
	}
	return len(names) > manyFiles
}

// withoutPlainEval leaves out the evaluation of text that is neither fetched nor decoded. That is how a shell script
// quotes its arguments, and nearly every script is so short that it has barely changed.
func withoutPlainEval(scripts []File) []File {
	for i, f := range scripts {
		scripts[i].Uses = slices.DeleteFunc(slices.Clone(f.Uses), func(u capability.Use) bool { return u.Capability == capability.Eval && u.Subject == "" })
	}
	return scripts
}

// describe adds the file's other uses of the capability. Its sites are those of all files, which a waiver then answers for.
func (s *shipment) describe(g Gain, files []File) report.Gain {
	gain := report.Gain{Capability: g.Use.Capability, Package: g.Package, Path: g.Path, Why: g.Reason, Another: g.Another, Uses: []capability.Use{g.Use}}
	var all []capability.Use
	seen := map[string]bool{siteOf(g.Use): true}
	for _, f := range files {
		for _, use := range f.Uses {
			if use.Capability != gain.Capability {
				continue
			}
			all = append(all, use)
			if f.Path == g.Path && !seen[siteOf(use)] {
				gain.Uses, seen[siteOf(use)] = append(gain.Uses, use), true
			}
		}
	}
	gain.Sites = sitesOf(append(all, g.Use))
	gain.Architectures = slices.DeleteFunc(slices.Clone(g.Architectures), func(architecture string) bool {
		_, archived := find(s.newer, architecture)
		return !archived || architecture == ""
	})
	return gain
}

// needless keeps of a first release's capability the uses that no honest package needs: those that act in whatever loads the file.
func needless(g report.Gain) (report.Gain, bool) {
	onLoad := slices.DeleteFunc(slices.Clone(g.Uses), func(u capability.Use) bool { return u.Entry != capability.OnLoad || len(u.Path) > maxNeedlessPath })
	if len(onLoad) == 0 || !g.Capability.Among(capability.Exec, capability.Network, capability.Listen, capability.Secret, capability.SystemWrite) {
		return g, false
	}
	g.Uses, g.Why = onLoad, "There is no earlier version, and no honest package needs to do that as it is loaded"
	return g, true
}

// maxNeedlessPath leaves out the long chains of a C++ program's initializers, most of which are never taken.
const maxNeedlessPath = 3

// oldCapabilities returns those of OLD's machine code.
func (s *shipment) oldCapabilities() map[capability.Capability]bool {
	had := map[capability.Capability]bool{}
	for _, f := range code(s.older)[lang.Machine] {
		for _, use := range f.Uses {
			had[use.Capability] = true
		}
	}
	return had
}
