package probe

import (
	"path/filepath"
	"slices"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
	"lilygate/internal/run/tracee"
)

// site is an instruction at which changed statements begin, or which is a spot.
type site struct {
	at    tracee.Place
	lines []change.Line
	spots []int
	// original is the code under the breakpoint.
	original []byte
	// spent says that a run has hit it.
	spent bool
}

// sites holds those of every binary.
type sites struct {
	byPlace map[tracee.Place]*site
	all     []*site
	// spots and ofSpot are empty unless the code was searched.
	spots  []objfile.Spot
	ofSpot []*site
}

// eachBinary visits each ELF file once, by its true name.
func eachBinary(program *objfile.Program, binaries []string, visit func(path string, file *objfile.File)) {
	done := map[string]bool{}
	for _, name := range binaries {
		if path, err := filepath.EvalSymlinks(name); err == nil && !done[path] && program.Open(path) != nil {
			done[path] = true
			visit(path, program.Open(path))
		}
	}
}

// IsSmall reports whether a change has so few lines of code that any of its tests may be a trigger. The tests on the way
// to such a change are spots too.
func IsSmall(code []change.Line) bool {
	const most = 24
	return len(code) <= most
}

func findSites(program *objfile.Program, binaries []string, search bool) *sites {
	s := &sites{byPlace: map[tracee.Place]*site{}}
	var changes []func(small bool)
	eachBinary(program, binaries, func(path string, file *objfile.File) {
		changed := program.Changed(file)
		for _, statement := range changed.Statements {
			if at := s.at(path, file, statement.Address); at != nil {
				at.lines = append(at.lines, statement.Line)
			}
		}
		changes = append(changes, func(small bool) {
			spots := changed.Spots()
			if small {
				spots = changed.WithApproaches(spots)
			}
			s.addSpots(path, file, append(spots, changed.Questions()...))
		})
	})
	small := IsSmall(pathOf(s.all).Lines)
	for i := 0; search && i < len(changes); i++ {
		changes[i](small)
	}
	return s
}

// at returns nil for an address that is not code.
func (s *sites) at(path string, file *objfile.File, address uint64) *site {
	offset, isCode := file.Offset(address)
	at := tracee.Place{Path: path, Offset: offset}
	original := file.Bytes(address, uint64(len(breakpoint)))
	if isCode && s.byPlace[at] == nil && len(original) == len(breakpoint) {
		s.byPlace[at] = &site{at: at, original: original}
		s.all = append(s.all, s.byPlace[at])
	}
	return s.byPlace[at]
}

// addSpots numbers a file's spots after those of the files before it.
func (s *sites) addSpots(path string, file *objfile.File, spots []objfile.Spot) {
	if slices.ContainsFunc(spots, func(spot objfile.Spot) bool { return s.at(path, file, spot.Address) == nil }) {
		return // Its segments overlap.
	}
	base := len(s.spots)
	for i, spot := range spots {
		for n := range spot.Guards {
			spot.Guards[n] += base
		}
		at := s.at(path, file, spot.Address)
		at.spots = append(at.spots, base+i)
		s.spots = append(s.spots, spot)
		s.ofSpot = append(s.ofSpot, at)
	}
}

// pathOf returns the lines and spots of some sites, each once.
func pathOf(hit []*site) (path trace.Path) {
	lines, sites := map[change.Line]bool{}, map[*site]bool{}
	for _, s := range hit {
		if !sites[s] {
			sites[s], path.Spots = true, append(path.Spots, s.spots...)
		}
		for _, line := range s.lines {
			if !lines[line] {
				lines[line], path.Lines = true, append(path.Lines, line)
			}
		}
	}
	return path
}
