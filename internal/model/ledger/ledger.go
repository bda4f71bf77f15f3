// Package ledger owns the account of what was examined: a row for every changed source line, and for
// every changed file that ships. It is pure.
package ledger

import (
	"cmp"
	"maps"
	"slices"

	"lilygate/internal/model/change"
)

// Status says how far something was examined.
type Status string

const (
	// Unexamined is what a row is until a check says otherwise.
	Unexamined Status = "unexamined"
	// Inert cannot act: a comment, documentation, a test, code for a system that the distribution does not build for.
	Inert Status = "inert"
	// Screened did not run. Reading it shows whether it gives a grave capability that OLD lacked.
	Screened Status = "screened"
	// Forced was executed by forcing a branch, or by calling its function, and was judged.
	Forced Status = "forced"
	// Ran was executed on both sides' terms, and was judged.
	Ran Status = "ran"
)

// Statuses lists them, the weakest evidence first.
func Statuses() []Status {
	return []Status{Unexamined, Inert, Screened, Forced, Ran}
}

func (s Status) outranks(other Status) bool {
	return slices.Index(Statuses(), s) > slices.Index(Statuses(), other)
}

// Mark is a status with its reason.
type Mark struct {
	Status Status `json:"status"`
	// Reason completes "the file ...".
	Reason string `json:"reason,omitempty"`
	// NewForm says that it is unexamined because of its form, and that OLD had nothing in that form.
	NewForm bool `json:"new_form,omitempty"`
}

// over returns the mark that stands when a check gives m to a row that has old.
// The stronger evidence wins, and of two reasons for the same status the later.
func (m Mark) over(old Mark) Mark {
	if old.Status.outranks(m.Status) {
		return old
	}
	return m
}

var untouched = Mark{Status: Unexamined, Reason: "was reached by no check"}

// Lines is a run of lines of a source file.
type Lines struct {
	File  string `json:"file"`
	First int    `json:"first"`
	Last  int    `json:"last"`
	Mark
}

// Name is that of a file of a binary package.
type Name struct {
	Package string `json:"package"`
	Path    string `json:"path"`
}

// File is a shipped file. It stands for the same file on every architecture.
type File struct {
	Name
	Mark
}

// Rows is what one check says. It may speak of lines and files that did not change.
type Rows struct {
	Lines []Lines `json:"lines"`
	Files []File  `json:"files"`
}

// Add takes in what another check says.
func (r *Rows) Add(other Rows) {
	r.Lines, r.Files = append(r.Lines, other.Lines...), append(r.Files, other.Files...)
}

// MarkLine gives one line a status.
func (r *Rows) MarkLine(line change.Line, status Status) {
	r.Lines = append(r.Lines, Lines{File: line.File, First: line.Number, Last: line.Number, Mark: Mark{Status: status}})
}

// MarkFile gives a shipped file a mark.
func (r *Rows) MarkFile(pkg, path string, mark Mark) {
	r.Files = append(r.Files, File{Name{pkg, path}, mark})
}

// Ledger has each changed line and each changed file exactly once, in order.
type Ledger struct {
	// SourceRead is false if only binary packages were at hand.
	SourceRead bool `json:"source_read"`
	Rows
}

// Fill returns the ledger of a change, which is nil if the source was not read, and of the shipped files that changed.
func Fill(source *change.Change, shipped []Name, said Rows) Ledger {
	l := Ledger{SourceRead: source != nil, Rows: Rows{Lines: []Lines{}, Files: fillFiles(shipped, said.Files)}}
	if source == nil {
		return l
	}
	byFile := map[string][]Lines{}
	for _, lines := range said.Lines {
		byFile[lines.File] = append(byFile[lines.File], lines)
	}
	for _, file := range slices.Sorted(maps.Keys(source.Ranges)) {
		if !source.Binary[file] {
			l.Lines = append(l.Lines, fillLines(file, source.Ranges[file], byFile[file])...)
		}
	}
	return l
}

func fillFiles(shipped []Name, said []File) []File {
	marks := make(map[Name]Mark, len(shipped))
	for _, name := range shipped {
		marks[name] = untouched
	}
	for _, file := range said {
		if old, changed := marks[file.Name]; changed {
			marks[file.Name] = file.over(old)
		}
	}
	files := make([]File, 0, len(marks))
	for name, mark := range marks {
		files = append(files, File{name, mark})
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Path, b.Path)) })
	return files
}

func fillLines(file string, changed []change.Range, said []Lines) (filled []Lines) {
	marks := make([][]*Mark, len(changed))
	for i, r := range changed {
		marks[i] = slices.Repeat([]*Mark{&untouched}, r.Last-r.First+1)
	}
	for n := range said {
		lines := &said[n]
		i, _ := slices.BinarySearchFunc(changed, lines.First, func(r change.Range, line int) int { return r.Last - line })
		for ; i < len(changed) && changed[i].First <= lines.Last; i++ {
			for number := max(lines.First, changed[i].First); number <= min(lines.Last, changed[i].Last); number++ {
				if old := &marks[i][number-changed[i].First]; !(*old).Status.outranks(lines.Status) {
					*old = &lines.Mark
				}
			}
		}
	}
	for i, r := range changed {
		for offset, mark := range marks[i] {
			if last := len(filled) - 1; offset > 0 && filled[last].Mark == *mark {
				filled[last].Last++
			} else {
				filled = append(filled, Lines{File: file, First: r.First + offset, Last: r.First + offset, Mark: *mark})
			}
		}
	}
	return filled
}
