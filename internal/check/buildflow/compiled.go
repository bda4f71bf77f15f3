package buildflow

import (
	"slices"

	"lilygate/internal/model/report"
	"lilygate/internal/run/buildlog"
)

// compile looks at all that went into a compiler's output.
func (s *search) compile(output *hop) {
	step := s.Compiler(output.file)
	if s.compiled[step] {
		return
	}
	s.compiled[step], s.contributed[step] = true, true
	for _, input := range append(s.inputs(step), s.Files[output.file].Base) {
		switch at, f := (&hop{file: input, step: step, next: output}), &s.Files[input]; {
		case input == 0:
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
	f := s.flowInto(at, s.narrowly)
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

// source looks at a file that is compiled.
func (s *search) source(at *hop) {
	origin := s.Files[at.file].Origin
	if s.sourced[at.file] || origin == buildlog.System {
		return
	}
	s.sourced[at.file] = true
	f := s.flowInto(at, s.narrowly)
	s.generators(f)
	hidden, tests := s.hidden(f), s.where(f, isTestData)
	s.blame(report.CompilesHidden, slices.DeleteFunc(slices.Clone(hidden), func(carrier *hop) bool { return s.isResource(f, carrier.file) }))
	s.blame(report.EmbedsTestData, tests)
	if len(hidden) == 0 && s.Files[at.file].Origin == buildlog.Made {
		s.blame(report.CompilesHidden, s.disguised(f))
	}
}

// generators looks at the machine code in a flow: a program that wrote the file, or code that it holds as data.
func (s *search) generators(f flow) {
	for _, made := range f.hops[1:] {
		if s.Files[made.file].Pieces != nil {
			s.linkAll(made)
		} else if s.Compiler(made.file) != 0 {
			s.compile(made)
		}
	}
}

func isOriginalSource(f *buildlog.File) bool { return isOriginal(f) && isSource(f) }

// isResource reports whether a carrier is compiled as data.
func (s *search) isResource(f flow, carrier buildlog.FileID) bool {
	at := f.hops[0]
	if s.Steps[at.step].Is(embedders) && (at.file == carrier || s.Files[at.file].Form == buildlog.Binary) {
		return true
	}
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
	if broad := s.flowInto(f.hops[0], s.broadly); s.conjures(broad, isOriginalSource) {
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
