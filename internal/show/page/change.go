package page

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"lilygate/internal/blob"
	"lilygate/internal/model/annotate"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

// room is how much of a change a page holds. The browser fetches a file's lines when it is opened.
type room struct{ files, rows int }

var (
	onReport   = room{files: 25, rows: 600}
	onOwnPage  = room{files: 200, rows: 600}
	standalone = room{files: 1000, rows: 20_000}
)

// ErrNoChange means that a report's annotated change is not to be had, or not that much of it.
var ErrNoChange = errors.New("the report has no such part of its change, or that is no longer kept; [retention] evidence_days says for how long it is")

// Change is some files of a report's change.
type Change struct {
	*report.Report
	Files []ChangedFile
	// From is the number of the first, Total counts those that the index names, and Unnamed the rest.
	From, Total, Unnamed int
	Shipped              []ledger.File
	MoreShipped          int
}

func (Change) file() string { return "change.html" }

// Contents lists the first files, if there are too many to take in while their lines are open.
func (c Change) Contents() []ChangedFile {
	const few, most = 3, 12
	if len(c.Files) <= few {
		return nil
	}
	return c.Files[:min(len(c.Files), most)]
}

// Next is the number of the first file that is not on the page, or 0.
func (c Change) Next() int {
	if next := c.From + len(c.Files); next < c.Total {
		return next
	}
	return 0
}

// Rest counts the files after those on the page.
func (c Change) Rest() int {
	return c.Total - c.From - len(c.Files)
}

// ChangedFile is a file, with those of its lines that are on the page.
type ChangedFile struct {
	annotate.File
	// Link leads to its lines, and Report to the report's page. Both are empty in a file that stands alone.
	Link, Report string
	Hunks        [][]markedRow
	// Earlier and Later lead to the parts beside those lines, if there are any. Partly says that there are.
	Earlier, Later string
	Partly         bool
}

type markedRow struct {
	annotate.Row
	// Starts says that the row above has another status.
	Starts bool
}

// Kind says which versions have the line.
func (r markedRow) Kind() string {
	return row{Row: r.Row.Row}.Kind()
}

// ChangeReader reads a report's annotated change.
type ChangeReader struct {
	annotate.Index
	*blob.Bundle
	report *report.Report
}

// OpenChange returns a reader, which must be closed.
func OpenChange(blobs *blob.Store, r *report.Report) (*ChangeReader, error) {
	if r.Annotated == "" {
		return nil, ErrNoChange
	}
	bundle, err := blobs.OpenBundle(r.Annotated)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoChange
	} else if err != nil {
		return nil, fmt.Errorf("the change of report %s: %w", r.ID, err)
	}
	c := &ChangeReader{Bundle: bundle, report: r}
	if err := bundle.Read(annotate.IndexName, &c.Index); err != nil {
		return nil, errors.Join(fmt.Errorf("the change of report %s: %w", r.ID, err), bundle.Close())
	}
	return c, nil
}

// Part returns one part of one file, both counted from 0.
func (c *ChangeReader) Part(file, number int) (part annotate.Part, err error) {
	if err = c.Read(annotate.PartName(file, number), &part); errors.Is(err, fs.ErrNotExist) {
		err = ErrNoChange
	}
	return part, err
}

// Page returns the files from a number on, for a page of their own.
func (c *ChangeReader) Page(from int) (Change, error) {
	if from < 0 || from > 0 && from >= len(c.Files) {
		return Change{}, ErrNoChange
	}
	return c.list(from, onOwnPage)
}

// list opens files, the riskiest first, for as long as there is room.
func (c *ChangeReader) list(from int, left room) (Change, error) {
	shown := Change{Report: c.report, From: from, Total: len(c.Files), Unnamed: c.MoreFiles}
	if from == 0 {
		shown.Shipped = c.Shipped[:min(len(c.Shipped), left.files)]
		shown.MoreShipped = c.MoreShipped + len(c.Shipped) - len(shown.Shipped)
	}
	alone := left == standalone
	for number := from; number < min(len(c.Files), from+left.files); number++ {
		f := c.Files[number]
		first, end := f.Start, f.Start+1
		switch {
		case f.Parts == 0 || left.rows <= 0 || !alone && number > from && f.Weakest() == ledger.Inert:
			end = first
		case f.Parts <= left.rows/annotate.PartRows:
			first, end = 0, f.Parts
		}
		file, err := c.open(number, first, end)
		if err != nil {
			return Change{}, err
		}
		if alone {
			file.Link, file.Report, file.Earlier, file.Later = "", "", "", ""
		}
		shown.Files, left.rows = append(shown.Files, file), left.rows-len(slices.Concat(file.Hunks...))
	}
	return shown, nil
}

// File returns one part of a file, by itself.
func (c *ChangeReader) File(number, part int) (Change, error) {
	if number < 0 || number >= len(c.Files) {
		return Change{}, ErrNoChange
	}
	file, err := c.open(number, part, part+1)
	return Change{Report: c.report, Files: []ChangedFile{file}, From: number, Total: len(c.Files)}, err
}

func (c *ChangeReader) open(number, first, end int) (ChangedFile, error) {
	link := func(part int) string { return fmt.Sprintf("/reports/%s/change/%d/%d", c.report.ID, number, part) }
	f := ChangedFile{File: c.Files[number], Link: link(c.Files[number].Start), Report: "/reports/" + c.report.ID}
	f.Partly = end-first < f.Parts
	if first > 0 {
		f.Earlier = link(first - 1)
	}
	if end < f.Parts {
		f.Later = link(end)
	}
	for i := first; i != end; i++ {
		part, err := c.Part(number, i)
		if err != nil {
			return f, err
		}
		for _, hunk := range part {
			f.add(hunk)
		}
	}
	return f, nil
}

// add joins a hunk to the one before, if only the end of a part came between.
func (f *ChangedFile) add(hunk []annotate.Row) {
	for i, r := range hunk {
		var above markedRow
		if last := len(f.Hunks) - 1; last >= 0 {
			above = f.Hunks[last][len(f.Hunks[last])-1]
		}
		follows := above.New > 0 && r.New == above.New+1 || above.Old > 0 && r.Old == above.Old+1
		if i == 0 && !follows {
			f.Hunks, above = append(f.Hunks, nil), markedRow{}
		}
		f.Hunks[len(f.Hunks)-1] = append(f.Hunks[len(f.Hunks)-1], markedRow{Row: r, Starts: r.Status != above.Status})
	}
}

// WriteLines writes a file's lines for a page that is open already. A side that is "earlier" or "later" has no link the other way.
func WriteLines(w io.Writer, c Change, side string) error {
	f := c.Files[0]
	switch side {
	case "earlier":
		f.Later, f.Cut = "", false
	case "later":
		f.Earlier = ""
	}
	return execute(w, c, "lines", f)
}
