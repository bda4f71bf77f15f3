// Package buildflow owns the question of where a build's output came from. From the record of a build, [Deeds] finds
// what an honest build has no need to do, and [News] what of that the old version did not do.
package buildflow

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"

	"lilygate/internal/model/report"
	"lilygate/internal/run/buildlog"
)

const (
	// maxCarriers is how many files are blamed for one output, besides those that nothing was blamed on before.
	maxCarriers = 64
	// The search runs outside any sandbox, so maxHops bounds its time, and maxDeeds its memory.
	// Both are hundreds of times what xz's build takes.
	maxHops  = 20_000_000
	maxDeeds = 100_000
)

// ErrTangled says that the search was cut short, and so proves nothing by what it did not find.
var ErrTangled = errors.New("the build is too tangled to follow")

// Deeds returns all that a build does and an honest one need not. With [ErrTangled], it returns a part.
func Deeds(r buildlog.Record) ([]Deed, error) {
	if len(r.Steps) == 0 {
		return nil, nil
	}
	s := search{
		record: record{&r}, holders: map[[sha256.Size]byte][]buildlog.FileID{},
		linked: map[linkedPiece]bool{}, compiled: map[buildlog.StepID]bool{}, sourced: map[buildlog.FileID]bool{},
		blamed: map[charge]bool{}, contributed: map[buildlog.StepID]bool{},
	}
	for id := range r.Files {
		for _, p := range r.Files[id].Pieces {
			s.holders[p.Digest] = append(s.holders[p.Digest], buildlog.FileID(id))
		}
	}
	for _, packed := range r.Packed {
		s.shipped = packed.Path
		if end := (&hop{file: packed.File}); r.Files[end.file].Pieces != nil {
			s.linkAll(end)
		} else {
			s.source(end)
		}
	}
	s.repacking()
	s.shipped = ""
	for id, standsBy := range s.bystanders() {
		if !standsBy {
			s.scripts(buildlog.StepID(id))
			s.network(buildlog.StepID(id))
		}
	}
	return s.deeds, s.err
}

// search walks back from what is shipped.
type search struct {
	record
	// holders lists the files that have each piece of machine code, in the order of their reading.
	holders map[[sha256.Size]byte][]buildlog.FileID
	// These hold what has had its turn.
	linked   map[linkedPiece]bool
	compiled map[buildlog.StepID]bool
	sourced  map[buildlog.FileID]bool
	blamed   map[charge]bool
	// contributed holds the steps that wrote a file which has been followed back.
	contributed map[buildlog.StepID]bool

	shipped string
	deeds   []Deed
	hops    int
	err     error
}

type charge struct {
	act     report.Act
	carrier buildlog.FileID
}

// spend counts hops, and reports whether the search may go on.
func (s *search) spend(hops int) bool {
	s.hops += hops
	within := s.hops <= maxHops && len(s.deeds) <= maxDeeds
	if !within && s.err == nil {
		s.err = fmt.Errorf("%w: it has more than %d chains, or %d files in them all", ErrTangled, maxDeeds, maxHops)
	}
	return within
}

type linkedPiece struct {
	file   buildlog.FileID
	digest [sha256.Size]byte
}

func (s *search) linkAll(at *hop) {
	for _, p := range s.Files[at.file].Pieces {
		key := linkedPiece{at.file, p.Digest}
		if s.linked[key] {
			continue
		}
		s.linked[key] = true
		switch first := s.birth(at, p); {
		case s.Files[first.file].Origin == buildlog.System:
		case s.Compiler(first.file) != 0:
			s.compile(first)
		case p.Code > 0:
			s.blame(report.LinksObject, s.unmask(first))
		default:
			s.source(first)
		}
	}
}

// birth follows a piece of machine code back through copying, archiving and stripping.
func (s *search) birth(at *hop, p buildlog.Piece) *hop {
	for s.Compiler(at.file) == 0 && s.Files[at.file].Origin != buildlog.System {
		s.credit(at.file)
		f, holders := &s.Files[at.file], s.holders[p.Digest]
		earlier, _ := slices.BinarySearch(holders, at.file)
		if earlier == 0 {
			break
		}
		// Where it came by a way that cannot be followed, the same code from a compiler vouches for it.
		compiled := slices.IndexFunc(holders[:earlier], func(h buildlog.FileID) bool { return s.Compiler(h) != 0 })
		from := &hop{file: holders[max(0, compiled)], next: at}
		for _, writer := range f.Writers {
			for _, holder := range holders[max(0, earlier-maxCarriers):earlier] {
				if _, read := slices.BinarySearch(s.Steps[writer].Reads, holder); read || holder == f.Base {
					from = &hop{file: holder, step: writer, next: at}
				}
			}
		}
		at = from
	}
	return at
}

// unmask returns where machine code that no compiler made has come from, as nearly as can be told.
func (s *search) unmask(at *hop) []*hop {
	narrow := s.flowInto(at, false)
	for _, carriers := range []func() []*hop{
		func() []*hop { return s.hidden(narrow) },
		func() []*hop { return s.where(narrow, isTestData) },
		func() []*hop {
			return s.where(narrow, func(f *buildlog.File) bool { return isOriginal(f) && !isSource(f) })
		},
		func() []*hop { return s.where(narrow, isOriginal) },
		func() []*hop { return s.hidden(s.flowInto(at, true)) },
	} {
		if found := carriers(); len(found) > 0 {
			return found
		}
	}
	return []*hop{s.writing(at)}
}

// writing returns a hop that has only the step which wrote a file.
func (s *search) writing(at *hop) *hop {
	if writers := s.Files[at.file].Writers; len(writers) > 0 {
		return &hop{step: writers[len(writers)-1], next: at}
	}
	return at
}

// compile looks at all that went into a compiler's output.
func (s *search) compile(output *hop) {
	step := s.Compiler(output.file)
	if s.compiled[step] {
		return
	}
	s.compiled[step], s.contributed[step] = true, true
	for _, input := range s.inputs(step) {
		switch at, f := (&hop{file: input, step: step, next: output}), &s.Files[input]; {
		case f.Pieces != nil:
			s.linkAll(at)
		case s.Compiler(input) != 0:
			s.compile(at)
		case f.Origin == buildlog.Pipe:
			s.pipe(at)
		default:
			s.source(at)
		}
	}
}

// object returns the sizes of the first machine code that a file becomes.
func (s *search) object(at *hop) (code, data int64) {
	for ; at != nil && code+data == 0; at = at.next {
		code, data = s.Files[at.file].Sizes()
	}
	return code, data
}

// pipe cannot see what the compiler was given, and goes by what it made.
func (s *search) pipe(at *hop) {
	f := s.flowInto(at, false)
	if code, _ := s.object(at); code == 0 {
		s.blame(report.EmbedsTestData, s.where(f, isTestData))
	} else if hidden := s.hidden(f); len(hidden) > 0 {
		s.blame(report.CompilesHidden, hidden)
	} else if sources := s.where(f, isOriginal); len(sources) > 0 {
		s.blame(report.CompilesPipe, sources)
	} else {
		s.blame(report.CompilesPipe, []*hop{s.writing(at)})
	}
}

// source looks at a file that is compiled, or shipped as a script.
func (s *search) source(at *hop) {
	origin := s.Files[at.file].Origin
	if s.sourced[at.file] || origin == buildlog.System || at.next == nil && origin == buildlog.Original {
		return
	}
	s.sourced[at.file] = true
	f := s.flowInto(at, false)
	for _, made := range f.hops[1:] {
		// It is a generator, or code that is embedded as data.
		if s.Files[made.file].Pieces != nil {
			s.linkAll(made)
		} else if s.Compiler(made.file) != 0 {
			s.compile(made)
		}
	}
	hidden, tests := s.hidden(f), s.where(f, isTestData)
	s.blame(report.CompilesHidden, slices.DeleteFunc(slices.Clone(hidden), func(carrier *hop) bool { return s.isResource(f, carrier.file) }))
	s.blame(report.EmbedsTestData, tests)
	if len(hidden) == 0 && s.Files[at.file].Origin == buildlog.Made {
		s.blame(report.CompilesHidden, s.disguised(f))
	}
}

func isOriginalSource(f *buildlog.File) bool { return isOriginal(f) && isSource(f) }

// isResource reports whether a carrier is compiled as data.
func (s *search) isResource(f flow, carrier buildlog.FileID) bool {
	at := f.hops[0]
	if source := &s.Files[at.file]; source.Form == buildlog.Binary || s.Steps[at.step].Is(assemblers) {
		code, data := s.object(at)
		return code == 0 || 2*data >= s.Files[carrier].Size
	}
	return !s.conjures(f, isOriginalSource) && s.isTableOf(f, carrier)
}

// disguised returns where dangerous calls have come from, when no single tool plainly decoded them.
func (s *search) disguised(f flow) []*hop {
	if !s.conjures(f, func(*buildlog.File) bool { return true }) {
		return nil
	}
	if broad := s.flowInto(f.hops[0], true); s.conjures(broad, isOriginalSource) {
		if hidden := s.hidden(broad); len(hidden) > 0 {
			return hidden
		}
	}
	scrambled := slices.ContainsFunc(f.steps, func(p passage) bool { return scrambles(&s.Steps[p.step]) })
	if !scrambled || slices.ContainsFunc(f.steps, func(p passage) bool { return !s.Steps[p.step].Is(filters) }) {
		return nil
	}
	return s.where(f, isOriginal)
}

// repacking finds a .deb that something other than dpkg-deb has written, and so what is in it was not seen.
func (s *search) repacking() {
	for _, deb := range s.Debs {
		for f := deb; f != 0; f = s.Files[f].Base {
			for _, writer := range s.Files[f].Writers {
				if !s.Steps[writer].Packs() {
					s.shipped = path.Base(s.Files[deb].Name)
					s.blame(report.Repacks, []*hop{{step: writer, next: &hop{file: deb}}})
				}
			}
		}
	}
}
