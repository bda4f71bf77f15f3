package buildflow

import (
	"crypto/sha256"
	"slices"

	"lilygate/internal/model/report"
	"lilygate/internal/run/buildlog"
)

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
	narrow := s.flowInto(at, s.narrowly)
	for _, carriers := range []func() []*hop{
		func() []*hop { return s.hidden(narrow) },
		func() []*hop { return s.where(narrow, isTestData) },
		func() []*hop {
			return s.where(narrow, func(f *buildlog.File) bool { return isOriginal(f) && !isSource(f) })
		},
		func() []*hop { return s.where(narrow, isOriginal) },
		func() []*hop { return s.hidden(s.flowInto(at, s.broadly)) },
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
