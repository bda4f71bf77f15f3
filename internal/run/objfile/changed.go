package objfile

import (
	"debug/dwarf"

	"lilygate/internal/model/change"
)

// beside is how many lines away a changed test is looked for. One that only picks
// a value may be compiled as a part of the line that uses it.
const beside = 2

// Statement is an instruction at which a changed line begins.
type Statement struct {
	Address uint64
	Line    change.Line
}

// Changed is the machine code of the change in one file.
type Changed struct {
	Statements []Statement
	file       *File
	// rows holds those of the units that have a changed line.
	rows  []row
	units []*dwarf.Entry
}

// row is a stretch of code that belongs to one line.
type row struct {
	start, end uint64
	// line is zero unless that is a changed one, or beside one.
	line change.Line
}

// Changed reads a file's line tables, as far as they can be read.
func (p *Program) Changed(f *File) *Changed {
	c := &Changed{file: f}
	if f.debug() != nil {
		unlessMalformed(func() (bool, error) {
			c.addUnits(p, f.debug())
			return true, nil
		})
	}
	return c
}

func (c *Changed) addUnits(p *Program, debug *dwarf.Data) {
	for units := debug.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if err != nil || unit == nil {
			return
		}
		if table, err := debug.LineReader(unit); err == nil && table != nil && c.addUnit(p, unit, table) {
			c.units = append(c.units, unit)
		}
	}
}

// addUnit reports whether it has a changed line.
func (c *Changed) addUnit(p *Program, unit *dwarf.Entry, table *dwarf.LineReader) bool {
	names := map[*dwarf.LineFile]string{}
	starting, discarded, changed := true, false, false
	var (
		rows []row
		last row
	)
	for entry := (dwarf.LineEntry{}); table.Next(&entry) == nil; starting = entry.EndSequence {
		if starting {
			// The linker leaves the rows of a function that it dropped at address 0.
			discarded, last = entry.Address == 0, row{start: entry.Address}
		}
		if discarded {
			continue
		}
		last.end = entry.Address
		if last.end > last.start {
			rows = append(rows, last)
		}
		last.start = entry.Address
		if _, known := names[entry.File]; !known {
			names[entry.File], _ = p.inTree(unit, entry.File)
		}
		// What is inlined from the system's headers, such as a fortified open, is its caller's.
		line := change.Line{File: names[entry.File], Number: entry.Line}
		if line.File == "" || entry.EndSequence {
			continue
		}
		last.line = change.Line{}
		if p.source.IsNear(line, beside) {
			last.line, changed = line, true
		}
		if entry.IsStmt && p.source.Has(line.File, line.Number) {
			c.Statements = append(c.Statements, Statement{Address: entry.Address, Line: line})
		}
	}
	if changed {
		c.rows = append(c.rows, rows...)
	}
	return changed
}

// Spots searches the functions that have changed lines.
func (c *Changed) Spots() []Spot {
	if len(c.rows) == 0 || !c.file.isAMD64() {
		return nil
	}
	return unlessMalformed(func() ([]Spot, error) { return Scan(c.pieces(), c.file.imports()), nil })
}

func (c *Changed) pieces() (pieces []Piece) {
	functions, wanted := c.file.functions(), map[uint64]bool{}
	for _, r := range c.rows {
		if r.line != (change.Line{}) {
			wanted[functions.startOf(r.start)] = true
		}
	}
	for _, r := range c.rows {
		if wanted[functions.startOf(r.start)] {
			pieces = append(pieces, Piece{Address: r.start, Code: c.file.Bytes(r.start, r.end-r.start), Line: r.line})
		}
	}
	return pieces
}
