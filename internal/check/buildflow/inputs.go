package buildflow

import (
	"path"
	"slices"

	"lilygate/internal/run/buildlog"
)

// record is a build as the search reads it.
type record struct {
	*buildlog.Record
	broad []bool
	// unpackedBy holds the steps that copied files out of an archive which a step wrote.
	unpackedBy map[buildlog.StepID][]buildlog.StepID
}

func newRecord(log *buildlog.Record) record {
	r := record{Record: log, broad: make([]bool, len(log.Steps)), unpackedBy: map[buildlog.StepID][]buildlog.StepID{}}
	for id := range log.Steps {
		step := &log.Steps[id]
		r.broad[id] = r.isBroad(step)
		if step.Copies == nil {
			continue
		}
		for _, input := range step.Reads {
			if archive := &log.Files[input]; archive.Form == buildlog.Binary && len(archive.Writers) == 1 {
				if known := r.unpackedBy[archive.Writers[0]]; len(known) < maxUnpackers && !slices.Contains(known, buildlog.StepID(id)) {
					r.unpackedBy[archive.Writers[0]] = append(known, buildlog.StepID(id))
				}
			}
		}
	}
	return r
}

// maxUnpackers bounds the steps that can show another to have only copied a file. Knowing fewer excuses less.
const maxUnpackers = 16

// way says which of a step's inputs are followed back, and whether the step itself counts.
type way func(buildlog.StepID) (inputs []buildlog.FileID, passes bool)

// broadly follows everything.
func (r record) broadly(step buildlog.StepID) ([]buildlog.FileID, bool) {
	return r.inputs(step), true
}

// narrowly stops at broad steps, and leaves out what a step only copied.
func (r record) narrowly(step buildlog.StepID) ([]buildlog.FileID, bool) {
	if r.broad[step] {
		return nil, false
	}
	return slices.DeleteFunc(r.inputs(step), func(input buildlog.FileID) bool { return r.onlyCopies(step, input) }), true
}

// onlyCopies reports whether a step passes an unreadable file on as it is, or in a wheel or a gem that is unpacked later.
func (r record) onlyCopies(step buildlog.StepID, file buildlog.FileID) bool {
	copies := func(id buildlog.StepID) bool {
		_, found := slices.BinarySearch(r.Steps[id].Copies, path.Base(r.Files[file].Name))
		return found
	}
	return r.Files[file].IsUnreadable() && (copies(step) || slices.ContainsFunc(r.unpackedBy[step], copies))
}

// inputs returns all that may have gone into what a step wrote.
func (r record) inputs(step buildlog.StepID) []buildlog.FileID {
	s := &r.Steps[step]
	stdin := s.Stdin
	if s.Is(buildlog.Toolchain) && !compilesStdin(s) {
		stdin = 0
	}
	surveys := surveys(s)
	return slices.DeleteFunc(slices.Concat([]buildlog.FileID{stdin}, s.Reads, []buildlog.FileID{s.Image}), func(id buildlog.FileID) bool {
		f := &r.Files[id]
		// A pipe that a compiler also writes is a job server's. It would never end as a source.
		if f.Origin == buildlog.Pipe && s.Is(buildlog.Toolchain) && slices.Contains(f.Writers, step) {
			return true
		}
		return id == 0 || surveys && f.Form != buildlog.Script && !f.Overfull && !controlName.MatchString(f.Name)
	})
}

// isBroad reports whether a step does so much that its inputs say little about any one output, as configure does.
func (r record) isBroad(s *buildlog.Step) bool {
	const manyChildren, manyFiles = 100, 16
	return s.Children > manyChildren || len(s.Reads) > manyFiles && s.Writes > manyFiles || r.readsTheTree(s)
}

// readsTheTree recognizes a step that goes through sources and data alike, as one does that takes the tree's checksum.
func (r record) readsTheTree(s *buildlog.Step) bool {
	const many = 64
	sources, data := 0, 0
	for i := 0; len(s.Reads) >= 2*many && i < len(s.Reads); i++ {
		if f := &r.Files[s.Reads[i]]; isOriginalSource(f) {
			sources++
		} else if isOpaque(f) || isTestData(f) {
			data++
		}
	}
	return min(sources, data) >= many
}
