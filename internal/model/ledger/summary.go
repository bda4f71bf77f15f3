package ledger

import (
	"slices"

	"lilygate/internal/digest"
)

// maxGaps is how many files a summary names.
const maxGaps = 50

// Counts says how many rows have each status.
type Counts struct {
	Ran        int `json:"ran"`
	Forced     int `json:"forced"`
	Screened   int `json:"screened"`
	Inert      int `json:"inert"`
	Unexamined int `json:"unexamined"`
}

// Of returns the count of one status.
func (c *Counts) Of(status Status) *int {
	return map[Status]*int{Ran: &c.Ran, Forced: &c.Forced, Screened: &c.Screened, Inert: &c.Inert, Unexamined: &c.Unexamined}[status]
}

// Total adds them up.
func (c Counts) Total() int {
	return c.Ran + c.Forced + c.Screened + c.Inert + c.Unexamined
}

// Summary is as much of a ledger as a verdict rests on.
type Summary struct {
	// Lines is nil if the source was not read.
	Lines *Counts `json:"lines,omitempty"`
	Files Counts  `json:"files"`
	// Gaps names the first files of which something is unexamined, those in a new form before the others.
	Gaps []Gap `json:"gaps,omitempty"`
	// SHA256 names the whole ledger, as JSON, in the blob store.
	SHA256 digest.Digest `json:"sha256,omitempty"`
}

// Gap is a file that is unexamined, or some of whose lines are. A source file has no package.
type Gap struct {
	Name
	Mark
}

// Summarize counts the rows.
func (l Ledger) Summarize() Summary {
	var s Summary
	for _, file := range l.Files {
		*s.Files.Of(file.Status)++
		if file.Status == Unexamined {
			s.Gaps = append(s.Gaps, Gap(file))
		}
	}
	if l.SourceRead {
		s.Lines = &Counts{}
	}
	last := ""
	for _, lines := range l.Lines {
		*s.Lines.Of(lines.Status) += lines.Last - lines.First + 1
		if lines.Status == Unexamined && lines.File != last {
			s.Gaps, last = append(s.Gaps, Gap{Name{Path: lines.File}, lines.Mark}), lines.File
		}
	}
	slices.SortStableFunc(s.Gaps, func(a, b Gap) int { return rank(a) - rank(b) })
	s.Gaps = slices.Clip(s.Gaps[:min(len(s.Gaps), maxGaps)])
	return s
}

func rank(g Gap) int {
	if g.NewForm {
		return 0
	}
	return 1
}

// Examined counts the changed lines where the source was read, and otherwise the changed files that ship.
func (s Summary) Examined() Counts {
	if s.Lines != nil {
		return *s.Lines
	}
	return s.Files
}

// IsWhole reports whether nothing is unexamined.
func (s Summary) IsWhole() bool {
	return s.Files.Unexamined+s.Examined().Unexamined == 0
}

// HasNewForm reports whether code has moved into a form that cannot be read.
func (s *Summary) HasNewForm() bool {
	return s != nil && len(s.Gaps) > 0 && s.Gaps[0].NewForm
}
