package buildflow

import (
	"slices"

	"lilygate/internal/run/buildlog"
)

// record is a build as the search reads it.
type record struct{ *buildlog.Record }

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
		return id == 0 || surveys && f.Form != buildlog.Script && !controlName.MatchString(f.Name)
	})
}

// isBroad reports whether a step does so much that its inputs say little about any one output, as configure does.
func (r record) isBroad(step buildlog.StepID) bool {
	const manyChildren, manyFiles = 100, 16
	s := &r.Steps[step]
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
