package trace

import (
	"debug/dwarf"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"lilygate/internal/change"
	"lilygate/internal/sandbox"
)

// site is an instruction at which changed statements begin.
type site struct {
	lines []change.Line
	// original is the code under the breakpoint, once one has been set.
	original []byte
	// armed says that the file holds the breakpoint; spent, that it was hit.
	armed, spent bool
}

// breakpoints holds the sites of every binary. They are set in the files, so
// that they are there however a binary comes to be loaded.
type breakpoints struct {
	sites map[place]*site
	// settled says that exactly the sites that are not spent are armed.
	settled bool
}

func findBreakpoints(o *objects, binaries []string) *breakpoints {
	b := &breakpoints{sites: map[place]*site{}}
	for _, name := range binaries {
		path, err := filepath.EvalSymlinks(name)
		if err != nil || o.open(path) == nil || o.open(path).debug() == nil {
			continue
		}
		unlessMalformed(func() (bool, error) { return true, b.addObject(o, path) })
	}
	return b
}

func (b *breakpoints) addObject(o *objects, path string) error {
	debug := o.open(path).debug()
	for units := debug.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if err != nil || unit == nil {
			return err
		}
		if table, err := debug.LineReader(unit); err == nil && table != nil {
			b.addUnit(o, path, unit, table)
		}
	}
}

func (b *breakpoints) addUnit(o *objects, path string, unit *dwarf.Entry, table *dwarf.LineReader) {
	names := map[*dwarf.LineFile]string{}
	starting, discarded := true, false
	for row := (dwarf.LineEntry{}); table.Next(&row) == nil; starting = row.EndSequence {
		if starting {
			// The linker leaves the rows of a function that it dropped at address 0.
			discarded = row.Address == 0
		}
		if _, known := names[row.File]; !known {
			names[row.File], _ = o.inTree(unit, row.File)
		}
		line := change.Line{File: names[row.File], Number: row.Line}
		if discarded || row.EndSequence || !row.IsStmt || !o.source.Has(line.File, line.Number) {
			continue
		}
		offset, isCode := o.open(path).offset(row.Address)
		if !isCode {
			continue
		}
		at := place{path: path, offset: offset}
		if b.sites[at] == nil {
			b.sites[at] = &site{}
		}
		b.sites[at].lines = append(b.sites[at].lines, line)
	}
}

func (b *breakpoints) lines() []change.Line {
	return distinctLines(slices.Collect(maps.Values(b.sites)))
}

func distinctLines(sites []*site) []change.Line {
	var lines []change.Line
	seen := map[change.Line]bool{}
	for _, s := range sites {
		for _, line := range s.lines {
			if !seen[line] {
				seen[line] = true
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// measure runs one input, and returns the lines of the sites that it hit.
func (b *breakpoints) measure(jail *sandbox.Jail, run request) (Path, error) {
	if run.Afresh || !b.settled {
		if err := b.arm(func(s *site) bool { return run.Afresh || !s.spent }); err != nil {
			return Path{}, fmt.Errorf("set breakpoints: %w", err)
		}
	}
	var hit []*site
	spaces := map[int]addressSpace{}
	ending, err := follow(jail, run.Program, run.Input, run.Options.Timeout, hooks{trap: func(t tracee) bool {
		s := b.stepOver(t, spaces)
		if s != nil {
			hit = append(hit, s)
			s.spent = s.spent || !run.Afresh
		}
		return s != nil
	}})
	b.settled = !run.Afresh && len(hit) == 0
	return Path{Lines: distinctLines(hit), Ending: ending}, err
}

// stepOver lets a thread that stopped at a site go on as if there were no
// breakpoint. It returns nil if the trap was the program's own. spaces holds each
// thread's mappings as last read, since reading them costs more than all the rest.
func (b *breakpoints) stepOver(t tracee, spaces map[int]addressSpace) *site {
	var registers unix.PtraceRegs
	if unix.PtraceGetRegs(t.pid, &registers) != nil {
		return nil
	}
	pc := registers.PC() - trapLength
	at, _ := spaces[t.pid].find(pc)
	if b.sites[at] == nil {
		spaces[t.pid] = t.addressSpace()
		at, _ = spaces[t.pid].find(pc)
	}
	s := b.sites[at]
	if s == nil || !s.armed {
		return nil
	}
	registers.SetPC(pc)
	if _, err := unix.PtracePokeText(t.pid, uintptr(pc), s.original); err != nil || unix.PtraceSetRegs(t.pid, &registers) != nil {
		return nil
	}
	return s
}

// arm rewrites the files so that they hold just the wanted breakpoints.
func (b *breakpoints) arm(wanted func(*site) bool) (err error) {
	files := map[string]*os.File{}
	defer func() {
		for _, file := range files {
			err = errors.Join(err, file.Close())
		}
	}()
	for at, s := range b.sites {
		if s.armed == wanted(s) {
			continue
		}
		if files[at.path] == nil {
			file, err := os.OpenFile(at.path, os.O_RDWR, 0)
			if err != nil {
				return err
			}
			files[at.path] = file
		}
		if err := s.toggle(files[at.path], int64(at.offset)); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) toggle(file *os.File, offset int64) error {
	if s.original == nil {
		s.original = make([]byte, len(breakpoint))
		if _, err := file.ReadAt(s.original, offset); err != nil {
			return err
		}
	}
	code := breakpoint
	if s.armed {
		code = s.original
	}
	s.armed = !s.armed
	_, err := file.WriteAt(code, offset)
	return err
}
