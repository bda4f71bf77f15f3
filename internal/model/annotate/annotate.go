// Package annotate owns the whole change as a reviewer reads it: every changed line with its status, and the
// riskiest file first. It is cut into parts, so that showing one costs the same however large the change is. It is pure.
package annotate

import (
	"fmt"
	"iter"

	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

// Limits, which docs/limits.md lists.
const (
	// MaxFiles is how many source files an index names.
	MaxFiles = 10_000
	// MaxShipped is how many files of the binary packages it names.
	MaxShipped = 1000
	// maxNames and maxShippedNames bound the bytes of those files' paths, so that long ones cannot make an index unreadable.
	maxNames, maxShippedNames = 768 << 10, 96 << 10
	// PartRows is the most rows in one part.
	PartRows = 300
)

// IndexName names the index in the bundle in which all this is stored.
const IndexName = "index.json"

// PartName names a part there. Both count from 0.
func PartName(file, part int) string {
	return fmt.Sprintf("%d/%d.json", file, part)
}

// Entries yields what the bundle holds.
func Entries(index Index, parts map[string][]Part) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		if !yield(IndexName, index) {
			return
		}
		for i, f := range index.Files {
			for j, part := range parts[f.Path] {
				if !yield(PartName(i, j), part) {
					return
				}
			}
		}
	}
}

// Index lists what changed.
type Index struct {
	// Files holds the source's, and Shipped the binary packages'. Each has the riskiest first.
	Files   []File        `json:"files"`
	Shipped []ledger.File `json:"shipped"`
	// MoreFiles and MoreShipped count those past the limits.
	MoreFiles   int `json:"more_files,omitempty"`
	MoreShipped int `json:"more_shipped,omitempty"`
}

// How is what a release does to a source file, if it does not just edit its text.
type How string

// A binary file has no lines in the ledger, and nor has one that is removed.
const (
	Added   How = "added"
	Removed How = "removed"
	Binary  How = "binary"
)

// File is a changed file of the source.
type File struct {
	Path string `json:"path"`
	How  How    `json:"how,omitempty"`
	// Lines counts its changed lines. Reason completes "the file ...", if some are unexamined.
	Lines  ledger.Counts `json:"lines"`
	Reason string        `json:"reason,omitempty"`
	// Findings holds the numbers of those that name it, and Noted says that a note does.
	Findings []int `json:"findings,omitempty"`
	Noted    bool  `json:"noted,omitempty"`
	// Calls holds the first dangerous functions that its changed lines name.
	Calls []string `json:"calls,omitempty"`
	// Parts counts those whose text is kept, and Start is the riskiest of them. Cut says that the text has more.
	Parts int  `json:"parts"`
	Start int  `json:"start,omitempty"`
	Cut   bool `json:"cut,omitempty"`
}

// Part is a stretch of one file's difference, as hunks.
type Part [][]Row

// Row is a line of a hunk.
type Row struct {
	report.Row
	// Status is empty for a line that is removed, or is only context.
	Status ledger.Status `json:"status,omitempty"`
	// Finding is the number of the first that names the line. Call is a dangerous function that its text names.
	Finding int    `json:"finding,omitempty"`
	Call    string `json:"call,omitempty"`
}

// Text is one file's difference, as it was read from the two trees.
type Text struct {
	Hunks      [][]report.Row
	Added, Cut bool
}
