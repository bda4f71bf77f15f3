package annotate_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/annotate"
	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

func TestTheRiskiestFileComesFirst(t *testing.T) {
	files := []struct {
		path, text string
		status     ledger.Status
	}{
		{"z-blamed.c", "x++;", ledger.Ran},
		{"y.tcl", "exec true", ledger.Unexamined},
		{"x-calls.c", `system ("true");`, ledger.Screened},
		{"debian/sprout.postinst", "true", ledger.Ran},
		{"w-read.c", "socket->connect(peer);", ledger.Screened},
		{"v.xz", "", ""},
		{"u-forced.c", "x++;", ledger.Forced},
		{"t-ran.c", "x++;", ledger.Ran},
		{"README", `Never call system("true").`, ledger.Inert},
	}
	c, texts := change.Change{Ranges: map[string][]change.Range{}, Binary: map[string]bool{"v.xz": true}}, map[string]annotate.Text{}
	var (
		said ledger.Rows
		want []string
	)
	for _, f := range files {
		c.Ranges[f.path], want = []change.Range{{First: 1, Last: 1}}, append(want, f.path)
		if f.status != "" {
			texts[f.path] = annotate.Text{Hunks: [][]report.Row{{{New: 1, Text: f.text}}}}
			said.MarkLine(change.Line{File: f.path, Number: 1}, f.status)
		}
	}
	r := &report.Report{Findings: []report.Finding{{Locations: []report.Location{{File: "z-blamed.c", Line: 1}}}}}
	draft := annotate.NewDraft(c, ledger.Fill(&c, nil, said), r)
	assert.NotContains(t, draft.Wanted(), "v.xz")
	index, parts := draft.Finish(texts, []string{"gone.c"})
	var got []string
	for _, f := range index.Files {
		got = append(got, f.Path)
	}
	assert.Equal(t, append(want, "gone.c"), got)
	assert.Equal(t, []string{"system"}, index.Files[2].Calls)
	assert.Equal(t, 1, parts["z-blamed.c"][0][0][0].Finding)
}

func TestPartsHoldEveryLineWithItsStatus(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			said   ledger.Rows
			hunks  [][]report.Row
			ranges []change.Range
			want   []annotate.Row
		)
		line := 0
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 2*annotate.PartRows), 1, 4).Draw(t, "hunks") {
			status := rapid.SampledFrom(ledger.Statuses()).Draw(t, "status")
			hunk := []report.Row{{Old: 1, New: line + 1}, {Old: 2}}
			want = append(want, annotate.Row{Row: hunk[0]}, annotate.Row{Row: hunk[1]})
			ranges = append(ranges, change.Range{First: line + 2, Last: line + 1 + size})
			said.Lines = append(said.Lines, ledger.Lines{File: "a.c", First: line + 2, Last: line + 1 + size, Mark: ledger.Mark{Status: status}})
			for n := range size {
				hunk, want = append(hunk, report.Row{New: line + 2 + n}), append(want, annotate.Row{Row: report.Row{New: line + 2 + n}, Status: status})
			}
			hunks, line = append(hunks, hunk), line+size+5
		}
		c := change.Change{Ranges: map[string][]change.Range{"a.c": ranges}}
		filled := ledger.Fill(&c, nil, said)
		index, parts := annotate.NewDraft(c, filled, &report.Report{}).Finish(map[string]annotate.Text{"a.c": {Hunks: hunks}}, nil)
		file := index.Files[0]
		require.Len(t, parts["a.c"], file.Parts)
		require.Equal(t, *filled.Summarize().Lines, file.Lines)
		var got []annotate.Row
		for _, part := range parts["a.c"] {
			require.LessOrEqual(t, len(slices.Concat(part...)), annotate.PartRows)
			got = append(got, slices.Concat(part...)...)
		}
		require.True(t, slices.Equal(want, got))
		isWeakest := func(row annotate.Row) bool { return row.Status == file.Weakest() }
		require.True(t, slices.ContainsFunc(slices.Concat(parts["a.c"][file.Start]...), isWeakest), "a file opens where least is known")
	})
}
