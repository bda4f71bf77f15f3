package ledger_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
)

func TestEachChangedLineHasItsStrongestEvidenceOnce(t *testing.T) {
	source := &change.Change{
		Ranges: map[string][]change.Range{"a.c": {{First: 2, Last: 5}, {First: 9, Last: 9}}, "b.c": {{First: 1, Last: 3}}, "logo": {{First: 1, Last: 1 << 30}}},
		Binary: map[string]bool{"logo": true}, Lines: 8,
	}
	claims := rapid.Custom(func(t *rapid.T) ledger.Lines {
		first := rapid.IntRange(0, 10).Draw(t, "first")
		return ledger.Lines{
			File: rapid.SampledFrom([]string{"a.c", "b.c", "unchanged.c"}).Draw(t, "file"), First: first, Last: first + rapid.IntRange(0, 9).Draw(t, "more"),
			Mark: ledger.Mark{Status: rapid.SampledFrom(ledger.Statuses()).Draw(t, "status")},
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		said := rapid.SliceOf(claims).Draw(t, "said")
		l := ledger.Fill(source, nil, ledger.Rows{Lines: said})
		assert.Equal(t, source.Lines, l.Summarize().Examined().Total())
		for _, lines := range l.Lines {
			for number := lines.First; number <= lines.Last; number++ {
				strongest := 0
				for _, claim := range said {
					if claim.File == lines.File && claim.First <= number && number <= claim.Last {
						strongest = max(strongest, slices.Index(ledger.Statuses(), claim.Status))
					}
				}
				assert.True(t, source.Has(lines.File, number))
				assert.Equal(t, ledger.Statuses()[strongest], lines.Status)
			}
		}
	})
}

func TestAShippedFileIsUnexaminedUntilACheckSpeaks(t *testing.T) {
	names := []ledger.Name{{Package: "p", Path: "/a"}, {Package: "p", Path: "/b"}, {Package: "p", Path: "/c"}}
	s := ledger.Fill(nil, names, ledger.Rows{Files: []ledger.File{
		{Name: names[1], Mark: ledger.Mark{Status: ledger.Screened}},
		{Name: names[2], Mark: ledger.Mark{Status: ledger.Unexamined, Reason: "it is Tcl", NewForm: true}},
		{Name: ledger.Name{Package: "other", Path: "/a"}, Mark: ledger.Mark{Status: ledger.Ran}},
	}}).Summarize()
	assert.Equal(t, ledger.Counts{Screened: 1, Unexamined: 2}, s.Examined())
	assert.False(t, s.IsWhole())
	assert.True(t, s.HasNewForm())
	assert.Equal(t, []string{"/c", "/a"}, []string{s.Gaps[0].Path, s.Gaps[1].Path})
}
