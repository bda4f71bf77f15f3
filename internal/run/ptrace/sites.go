package ptrace

import (
	"debug/dwarf"
	"path/filepath"

	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
)

// site is an instruction at which changed statements begin, or which is a spot.
type site struct {
	at    place
	lines []change.Line
	spots []int
	// original is the code under the breakpoint.
	original []byte
	// spent says that a run has hit it.
	spent bool
}

// sites holds those of every binary.
type sites struct {
	byPlace map[place]*site
	all     []*site
	// spots and ofSpot are empty unless the code was searched.
	spots  []objfile.Spot
	ofSpot []*site
}

// beside is how many lines away a changed test is looked for. One that only picks
// a value may be compiled as a part of the line that uses it.
const beside = 2

// row is a stretch of code that belongs to one line.
type row struct {
	start, end uint64
	// line is zero unless that is a changed one, or beside one.
	line change.Line
}

func findSites(o *objects, binaries []string, search bool) *sites {
	s, done := &sites{byPlace: map[place]*site{}}, map[string]bool{}
	for _, name := range binaries {
		path, err := filepath.EvalSymlinks(name)
		if err != nil || done[path] || o.open(path) == nil || o.open(path).debug() == nil {
			continue
		}
		done[path] = true
		unlessMalformed(func() (bool, error) {
			if rows := s.addObject(o, path); search {
				s.addSpots(o.open(path), rows)
			}
			return true, nil
		})
	}
	return s
}

// addObject returns the rows of each unit that has a changed line.
func (s *sites) addObject(o *objects, path string) (rows []row) {
	debug := o.open(path).debug()
	for units := debug.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if err != nil || unit == nil {
			return rows
		}
		if table, err := debug.LineReader(unit); err == nil && table != nil {
			rows = append(rows, s.addUnit(o, o.open(path), unit, table)...)
		}
	}
}

func (s *sites) addUnit(o *objects, obj *object, unit *dwarf.Entry, table *dwarf.LineReader) (rows []row) {
	names := map[*dwarf.LineFile]string{}
	starting, discarded, changed := true, false, false
	var last row
	for entry := (dwarf.LineEntry{}); table.Next(&entry) == nil; starting = entry.EndSequence {
		if starting {
			// The linker leaves the rows of a function that it dropped at address 0.
			discarded, last = entry.Address == 0, row{start: entry.Address}
		}
		if discarded {
			continue
		}
		if last.end = entry.Address; last.end > last.start {
			rows = append(rows, last)
		}
		if _, known := names[entry.File]; !known {
			names[entry.File], _ = o.inTree(unit, entry.File)
		}
		// What is inlined from the system's headers, such as a fortified open, is its caller's.
		line := change.Line{File: names[entry.File], Number: entry.Line}
		if last.start = entry.Address; line.File == "" || entry.EndSequence {
			continue
		}
		if last.line = (change.Line{}); o.source.IsNear(line, beside) {
			last.line, changed = line, true
		}
		if entry.IsStmt && o.source.Has(line.File, line.Number) {
			if at := s.at(obj, entry.Address); at != nil {
				at.lines = append(at.lines, line)
			}
		}
	}
	if !changed {
		return nil
	}
	return rows
}

// at returns nil for an address that is not code.
func (s *sites) at(obj *object, address uint64) *site {
	offset, isCode := obj.offset(address)
	at := place{path: obj.path, offset: offset}
	if original := obj.bytes(address, uint64(len(breakpoint))); isCode && s.byPlace[at] == nil && len(original) == len(breakpoint) {
		s.byPlace[at] = &site{at: at, original: original}
		s.all = append(s.all, s.byPlace[at])
	}
	return s.byPlace[at]
}

// addSpots searches the functions that have changed lines.
func (s *sites) addSpots(obj *object, rows []row) {
	if len(rows) == 0 || !obj.isAMD64() {
		return
	}
	functions, wanted := obj.functions(), map[uint64]bool{}
	for _, r := range rows {
		if r.line != (change.Line{}) {
			wanted[functions.startOf(r.start)] = true
		}
	}
	var pieces []objfile.Piece
	for _, r := range rows {
		if wanted[functions.startOf(r.start)] {
			pieces = append(pieces, objfile.Piece{Address: r.start, Code: obj.bytes(r.start, r.end-r.start), Line: r.line})
		}
	}
	base := len(s.spots)
	for i, spot := range objfile.Scan(pieces, obj.imports()) {
		for n := range spot.Guards {
			spot.Guards[n] += base
		}
		at := s.at(obj, spot.Address)
		at.spots, s.spots, s.ofSpot = append(at.spots, base+i), append(s.spots, spot), append(s.ofSpot, at)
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
