// Package change owns what is known of the difference between two source trees. It is pure: package diff finds it out.
package change

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Line is a line of a file, which is named relative to the source tree.
type Line struct {
	File   string
	Number int
}

// Compare orders lines by file, then by number.
func (l Line) Compare(other Line) int {
	return cmp.Or(cmp.Compare(l.File, other.File), l.Number-other.Number)
}

// Range is a run of lines, from First to Last inclusive.
type Range struct {
	First, Last int
}

// Change says which lines of NEW are not as they were in OLD. The line that
// follows a deletion counts as changed, so that a removed check has a place.
type Change struct {
	// Tree lists every regular file of NEW, and those behind a symbolic link that has changed, sorted.
	Tree []string
	// Ranges holds the changed lines of each file, in order.
	Ranges map[string][]Range
	// Files counts the files added, removed or changed.
	Files int
	// Lines counts the changed lines of text files.
	Lines int
	// Binary holds the files added or changed that are not text.
	Binary map[string]bool
}

// Hunk returns the run of changed lines that holds a line, if there is one.
func (c Change) Hunk(file string, line int) (Range, bool) {
	ranges := c.Ranges[file]
	i, _ := slices.BinarySearchFunc(ranges, line, func(r Range, line int) int { return r.Last - line })
	if i < len(ranges) && ranges[i].First <= line {
		return ranges[i], true
	}
	return Range{}, false
}

// Has reports whether a line is changed.
func (c Change) Has(file string, line int) bool {
	_, found := c.Hunk(file, line)
	return found
}

// IsNear reports whether a line is changed, or within a distance of one that is.
func (c Change) IsNear(line Line, distance int) bool {
	ranges := c.Ranges[line.File]
	i, _ := slices.BinarySearchFunc(ranges, line.Number-distance, func(r Range, line int) int { return r.Last - line })
	return i < len(ranges) && ranges[i].First <= line.Number+distance
}

// LinesOf returns the first changed lines of some files, up to a limit.
func (c Change) LinesOf(files []string, limit int) (lines []Line) {
	for _, file := range files {
		for _, r := range c.Ranges[file] {
			for number := r.First; number <= r.Last && len(lines) < limit; number++ {
				lines = append(lines, Line{File: file, Number: number})
			}
		}
	}
	return lines
}

// Resolve returns the file of the tree that was compiled as path, which is
// relative to the tree. Many builds compile a copy in a directory of their own:
// of the whole tree or, failing that, of one of its directories.
func (c Change) Resolve(path string) (string, bool) {
	for end, more := path, true; more; _, end, more = strings.Cut(end, "/") {
		if _, found := slices.BinarySearch(c.Tree, end); found {
			return end, true
		}
	}
	// A bare name is no evidence: a generated config.h has many namesakes.
	for end := path; strings.Contains(end, "/"); _, end, _ = strings.Cut(end, "/") {
		suffix := "/" + end
		endsSo := func(file string) bool { return strings.HasSuffix(file, suffix) }
		if i := slices.IndexFunc(c.Tree, endsSo); i >= 0 && !slices.ContainsFunc(c.Tree[i+1:], endsSo) {
			return c.Tree[i], true
		}
	}
	return "", false
}

// TakeAsText gives their lines back to some of the files that are not text, unless those were too large to compare.
func (c *Change) TakeAsText(isSource func(file string) bool) {
	for file := range c.Binary {
		if ranges := c.Ranges[file]; isSource(file) && ranges[0].Last != math.MaxInt32 {
			delete(c.Binary, file)
			for _, r := range ranges {
				c.Lines += r.Last - r.First + 1
			}
		}
	}
}
