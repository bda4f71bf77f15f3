package buildflow

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/run/buildlog"
)

// packageDirectory is where debhelper lays a binary package out.
var packageDirectory = regexp.MustCompile(`^(?:.*?debian/(?:\.debhelper/[^/]+/)?[^/]+|/build/installed)/`)

// shipment follows back all the code that ships. Machine code is first, so that each piece is told of with its own file.
func (s *search) shipment() {
	// A program is linked with a library, so it is the library that holds what both come from.
	packed := slices.SortedStableFunc(slices.Values(s.Packed), func(a, b buildlog.Packed) int {
		return min(strings.Count(b.Path, ".so"), 1) - min(strings.Count(a.Path, ".so"), 1)
	})
	for _, native := range []bool{true, false} {
		for _, p := range packed {
			end, f := &hop{file: p.File}, &s.Files[p.File]
			s.shipped = packageDirectory.ReplaceAllString(p.Path, "/")
			switch {
			case native != (f.Pieces != nil) || f.Origin == buildlog.System:
			case native:
				s.linkAll(end)
			case p.Head == nil && p.Member == "" && !isTestData(f), !isCode(s.shipped, p):
			case f.Origin == buildlog.Original:
				s.asItCame(end, cmp.Or(p.Member, p.Path))
			case s.Compiler(p.File) != 0:
				s.compile(end)
			default:
				s.generated(end)
			}
		}
	}
}

// isCode passes over what a manual's pages bring along for the browser.
func isCode(installed string, p buildlog.Packed) bool {
	if strings.HasPrefix(installed, "/usr/share/doc/") && lang.Interpreter(p.Head) == "" {
		return false
	}
	if strings.HasPrefix(installed, "/DEBIAN/") {
		installed = installed[1:]
	}
	language := lang.Identify(cmp.Or(p.Member, installed), true, p.Head)
	// Data has these suffixes too, and only text can be compiled.
	return language != "" && (language != lang.C && language != lang.Assembly || !slices.Contains(p.Head, 0))
}

// asItCame looks at code that the source had just as it ships.
func (s *search) asItCame(end *hop, name string) {
	switch f := &s.Files[end.file]; {
	case f.Form == buildlog.Binary:
		s.blame(report.ShipsPrebuilt, []*hop{end})
	case f.Minified:
		s.blame(report.ShipsMinified, []*hop{end})
	case isTestData(f) && path.Base(f.Name) != path.Base(name):
		s.blame(report.EmbedsTestData, []*hop{end})
	}
}

// generated looks at a script, or byte code, that the build wrote.
func (s *search) generated(end *hop) {
	if s.sourced[end.file] {
		return
	}
	s.sourced[end.file] = true
	s.generators(s.flowInto(end, once(s.followed, s.narrowly)))
	found := s.carriersOf(end)
	if found.hidden == nil && slices.ContainsFunc(s.Files[end.file].Dangerous, startsProgram) {
		found.hidden = s.disguised(s.flowInto(end, s.narrowly))
	}
	if found.hidden == nil && s.isSpelledOut(end) {
		found.hidden = []*hop{s.writing(end)}
	}
	s.blame(report.CompilesHidden, found.hidden)
	s.blame(report.ShipsMinified, found.minified)
	s.blame(report.EmbedsTestData, found.tests)
}

// startsProgram goes by the few names that mean the same in every language. A script's bind or connect is anything.
func startsProgram(call string) bool {
	name, called := strings.CutSuffix(call, "(")
	return called && capability.OfFunction(name) == capability.Exec
}

// isSpelledOut reports whether byte code was written by the shell alone, as with printf.
func (s *search) isSpelledOut(end *hop) bool {
	f := &s.Files[end.file]
	if f.Form != buildlog.Binary || f.Base != 0 || f.Writers == nil {
		return false
	}
	return !slices.ContainsFunc(f.Writers, func(w buildlog.StepID) bool { return !s.Steps[w].Is(printers) })
}

// once passes a step only if it has not had its turn.
func once(had map[buildlog.StepID]bool, by way) way {
	return func(step buildlog.StepID) ([]buildlog.FileID, bool) {
		if had[step] {
			return nil, false
		}
		had[step] = true
		return by(step)
	}
}
