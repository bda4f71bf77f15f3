package annotate

import (
	"maps"
	"regexp"
	"slices"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

// maxCalls is how many dangerous functions a file's entry names.
const maxCalls = 4

// Draft is a change whose text has yet to be read.
type Draft struct {
	files   []File
	shipped []ledger.File
	marks   map[string][]ledger.Lines
	// blamed has the number of the first finding that names a line.
	blamed map[change.Line]int
}

// NewDraft takes a change, which is empty if the source was not read, with its ledger and its concluded report.
func NewDraft(c change.Change, l ledger.Ledger, r *report.Report) *Draft {
	d := &Draft{shipped: rankShipped(l.Files, r.Findings), marks: map[string][]ledger.Lines{}, blamed: map[change.Line]int{}}
	for _, lines := range l.Lines {
		d.marks[lines.File] = append(d.marks[lines.File], lines)
	}
	findings, noted := d.blame(r), map[string]bool{}
	for _, note := range r.Notes {
		for _, location := range note.Locations {
			noted[location.File] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.Ranges)) {
		f := File{Path: path, Findings: findings[path], Noted: noted[path]}
		if c.Binary[path] {
			f.How = Binary
		}
		for _, lines := range d.marks[path] {
			*f.Lines.Of(lines.Status) += lines.Last - lines.First + 1
			if lines.Status == ledger.Unexamined {
				f.Reason = lines.Reason
			}
		}
		d.files = append(d.files, f)
	}
	slices.SortStableFunc(d.files, byRisk)
	return d
}

// blame returns the numbers of the findings that name each file.
func (d *Draft) blame(r *report.Report) map[string][]int {
	numbers := map[string][]int{}
	for i, f := range r.Findings {
		if f.Newcomer != "" {
			continue // Its lines are another source's.
		}
		for _, l := range f.Locations {
			numbers[l.File] = slices.Compact(append(numbers[l.File], i+1))
			if line := (change.Line{File: l.File, Number: l.Line}); d.blamed[line] == 0 {
				d.blamed[line] = i + 1
			}
		}
		if l := f.Lineage; l != nil {
			numbers[l.Carrier] = slices.Compact(append(numbers[l.Carrier], i+1))
		}
	}
	return numbers
}

// Wanted lists the files whose text is to be read. The riskiest come first, so that a limit cuts off the others.
func (d *Draft) Wanted() (paths []string) {
	for _, f := range d.files[:min(len(d.files), MaxFiles)] {
		if f.How != Binary {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// Finish takes as much of the text as could be read, and the files that only OLD has. The parts are by path.
func (d *Draft) Finish(texts map[string]Text, removed []string) (Index, map[string][]Part) {
	files, parts := slices.Clone(d.files), map[string][]Part{}
	for i := range files {
		f, text := &files[i], texts[files[i].Path]
		if text.Added {
			f.How = Added
		}
		parts[f.Path] = d.cut(f, text.Hunks)
		f.Parts, f.Start, f.Cut = len(parts[f.Path]), riskiest(parts[f.Path]), text.Cut
	}
	for _, path := range removed {
		files = append(files, File{Path: path, How: Removed})
	}
	slices.SortStableFunc(files, byRisk)
	index := Index{
		Files:   first(files, MaxFiles, maxNames, func(f File) int { return len(f.Path) }),
		Shipped: first(d.shipped, MaxShipped, maxShippedNames, func(f ledger.File) int { return len(f.Package) + len(f.Path) }),
	}
	index.MoreFiles, index.MoreShipped = len(files)-len(index.Files), len(d.shipped)-len(index.Shipped)
	return index, parts
}

// first returns as many as are within a count and a total size.
func first[T any](all []T, count, room int, size func(T) int) []T {
	for i, one := range all {
		if room -= size(one); i == count || room < 0 {
			return all[:i]
		}
	}
	return all
}

// cut annotates a file's hunks, and divides them into parts.
func (d *Draft) cut(f *File, hunks [][]report.Row) (parts []Part) {
	room := 0
	for _, hunk := range hunks {
		for i, plain := range hunk {
			if room == 0 {
				parts, room = append(parts, nil), PartRows
			}
			part, row := &parts[len(parts)-1], d.annotate(f.Path, plain)
			if i == 0 || len(*part) == 0 {
				*part = append(*part, nil)
			}
			(*part)[len(*part)-1], room = append((*part)[len(*part)-1], row), room-1
			if row.Call != "" && len(f.Calls) < maxCalls && !slices.Contains(f.Calls, row.Call) {
				f.Calls = append(f.Calls, row.Call)
			}
		}
	}
	return parts
}

func (d *Draft) annotate(path string, plain report.Row) Row {
	row, marks := Row{Row: plain}, d.marks[path]
	if row.New == 0 {
		return row
	}
	row.Finding = d.blamed[change.Line{File: path, Number: row.New}]
	i, _ := slices.BinarySearchFunc(marks, row.New, func(lines ledger.Lines, line int) int { return lines.Last - line })
	if i < len(marks) && marks[i].First <= row.New {
		row.Status = marks[i].Status
	}
	if row.Old == 0 && row.Status != ledger.Inert {
		row.Call = dangerousCall(row.Text)
	}
	return row
}

var call = regexp.MustCompile(`([.>:]?)\b(\w+)\s*\(`)

// dangerousCall goes by the text alone. It draws a reader's eye, and no verdict rests on it.
func dangerousCall(text string) string {
	for _, match := range call.FindAllStringSubmatch(text, -1) {
		// Many classes have a connect or a bind of their own.
		if c := capability.OfFunction(match[2]); c.IsGrave() && (match[1] == "" || c == capability.Exec) {
			return match[2]
		}
	}
	return ""
}
