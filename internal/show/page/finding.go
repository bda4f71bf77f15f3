package page

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/model/report"
)

// How much of an input a page shows. The download has all of it.
const (
	maxInputText = 2048
	maxInputHex  = 512
)

// InputText is the start of the input.
func (f Finding) InputText() string {
	return string(f.Input[:min(len(f.Input), maxInputText)])
}

// InputHex is a dump of the start of the input.
func (f Finding) InputHex() string {
	return hex.Dump(f.Input[:min(len(f.Input), maxInputHex)])
}

// InputCut reports whether either leaves some out.
func (f Finding) InputCut() bool {
	return len(f.Input) > maxInputHex
}

// OddCalls returns the few of NEW's calls that say most about the finding.
func (f Finding) OddCalls() (calls []report.Call) {
	for _, row := range f.Gravest {
		if row.New != nil && row.New.Odd {
			calls = append(calls, *row.New)
		}
	}
	return calls
}

// Choice names the finding, or with a function that alone, as a form does.
func (f Finding) Choice(function string) string {
	if function == "" {
		return strconv.Itoa(f.Number)
	}
	return strconv.Itoa(f.Number) + ":" + hex.EncodeToString([]byte(function))
}

// ParseChoice reads what [Finding.Choice] wrote. The number is 0 if nothing was chosen, and -1 if it is garbled.
func ParseChoice(choice string) (number int, function string) {
	digits, encoded, _ := strings.Cut(cmp.Or(choice, "0"), ":")
	number, numberErr := strconv.Atoi(digits)
	name, nameErr := hex.DecodeString(encoded)
	if numberErr != nil || nameErr != nil {
		return -1, ""
	}
	return number, string(name)
}

// excerpt is some hunks of one file.
type excerpt struct {
	File  string
	Hunks [][]row
}

type row struct {
	report.Row
	// Mark is a class of the style sheet's, and Label says the same in words.
	Mark, Label string
}

// Kind says which versions have the line.
func (r row) Kind() string {
	switch {
	case r.Old == 0:
		return "added"
	case r.New == 0:
		return "removed"
	default:
		return "same"
	}
}

func excerpts(hunks []report.Hunk, mark func(file string, line int) (mark, label string)) (all []excerpt) {
	for i, hunk := range hunks {
		if i == 0 || hunk.File != hunks[i-1].File {
			all = append(all, excerpt{File: hunk.File})
		}
		rows := make([]row, len(hunk.Rows))
		for j, r := range hunk.Rows {
			rows[j].Row = r
			rows[j].Mark, rows[j].Label = mark(hunk.File, r.New)
		}
		all[len(all)-1].Hunks = append(all[len(all)-1].Hunks, rows)
	}
	return all
}

// blame marks a finding's locations in its difference. One that the difference
// lacks stands alone.
func blame(f report.Finding) []excerpt {
	hunks := slices.Clone(f.Diff)
	for _, l := range f.Locations {
		shown := slices.ContainsFunc(f.Diff, func(h report.Hunk) bool {
			return h.File == l.File && slices.ContainsFunc(h.Rows, func(r report.Row) bool { return r.New == l.Line })
		})
		if !shown {
			hunks = append(hunks, report.Hunk{File: l.File, Rows: []report.Row{{Old: l.Line, New: l.Line, Text: l.Text}}})
		}
	}
	return excerpts(hunks, func(file string, line int) (string, string) {
		switch i := slices.IndexFunc(f.Locations, func(l report.Location) bool { return l.File == file && l.Line == line }); {
		case i < 0:
			return "", ""
		case f.Locations[i].Zone == report.Trigger:
			return "trigger", triggerLabel(f)
		case f.Locations[i].Zone == report.Impact:
			return "impact", "leads to it"
		case f.Evidence == report.ByReading:
			return "impact", "can do it"
		default:
			return "impact", "does it"
		}
	})
}

func triggerLabel(f report.Finding) string {
	switch {
	case f.HasInput():
		return "this input runs it"
	case f.Forcing != nil:
		return "was forced"
	case f.Gain != nil && f.Gain.Guard != nil:
		return "guards it"
	default:
		return "is related"
	}
}

// callRow is a line of the two runs side by side. Either side may be nil.
type callRow struct {
	Old, New *report.Call
}

// align puts equal calls on one line, and keeps each run's order.
func align(older, newer []report.Call) (rows []callRow) {
	for len(older)+len(newer) > 0 {
		left, right := len(older), len(newer)
		for j, call := range newer {
			if i := slices.IndexFunc(older, call.Equal); i >= 0 {
				left, right = i, j
				break
			}
		}
		if left+right == 0 {
			left, right = 1, 1
		}
		for k := range max(left, right) {
			var row callRow
			if k < left {
				row.Old = &older[k]
			}
			if k < right {
				row.New = &newer[k]
			}
			rows = append(rows, row)
		}
		older, newer = older[left:], newer[right:]
	}
	return rows
}

func (r callRow) gravity() (gravity int) {
	for _, call := range []*report.Call{r.Old, r.New} {
		if call != nil && call.Odd {
			gravity = max(gravity, 1+call.Gravity())
		}
	}
	return gravity
}

// gravest returns a few rows, in their order and no two equally grave. A payload
// that starts a program brings dozens of calls that are only that program starting up.
func gravest(rows []callRow) []callRow {
	const few, all = 3, 7
	if len(rows) <= all {
		return rows
	}
	chosen := slices.SortedStableFunc(slices.Values(rows), func(a, b callRow) int { return cmp.Compare(b.gravity(), a.gravity()) })
	chosen = slices.CompactFunc(chosen, func(a, b callRow) bool { return a.gravity() == b.gravity() })
	return slices.DeleteFunc(slices.Clone(rows), func(r callRow) bool { return !slices.Contains(chosen[:min(len(chosen), few)], r) })
}
