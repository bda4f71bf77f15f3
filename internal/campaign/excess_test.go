package campaign

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign/prepare"
	"lilygate/internal/check"
	"lilygate/internal/check/behavior"
	"lilygate/internal/fixture"
	"lilygate/internal/model/change"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/manifest"
)

// repeated numbers each copy of a text at its "@".
func repeated(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "@", fmt.Sprint(i)))
	}
	return all.String()
}

func reportOn(t *testing.T, w chroot.Workshop, j job.Job) report.Report {
	t.Helper()
	result, err := Run(t.Context(), w, j, check.Unwatched{})
	require.NoError(t, err)
	return result.Report
}

func TestLongLimitUnbuilt(t *testing.T) {
	t.Parallel()
	needing := func(name, needs string) string {
		return fixture.SproutNamed(t, name, "1", fixture.Plants{"/debian/control": fmt.Sprintf(
			"Source: %s\nMaintainer: none <none@example.org>\nBuild-Depends: %s\n\nPackage: %[1]s\nArchitecture: any\nDescription: soil\n", name, needs)})
	}
	for name, c := range map[string]struct{ needed, sources int }{"wide": {9, 9}, "deep": {1, 6}} {
		var sources []string
		for i := range c.sources {
			sources = append(sources, needing(fmt.Sprint("soil", i), fmt.Sprint("soil", i+1)))
		}
		t.Run(name, func(t *testing.T) {
			w, j := fixture.SproutJob(t, nil, fixture.Plants{"source": "Build-Depends: " + repeated(c.needed, "soil@, ") + "make\n"}, sources...)
			r := reportOn(t, w, j)
			assert.Equal(t, report.Inconclusive, r.Verdict)
			assert.Contains(t, r.Reason, "more than 8 of its dependencies, or 5 levels of them, exist only as source")
		})
	}
}

func TestLimitTangledBuild(t *testing.T) {
	t.Parallel()
	const rules = `	perl -e 'for (0 .. 20001) { open F, ">>made"; print F "\n"; close F; open F, "made"; close F }'` + "\n\tsh made\n"
	w, j := fixture.SproutJob(t, nil, fixture.Plants{"rules": rules})
	r := reportOn(t, w, j)
	assert.Equal(t, report.Inconclusive, r.Verdict)
	assert.Contains(t, r.Reason, "more than 20000 files went into made")
}

func TestLongLimitFindings(t *testing.T) {
	t.Parallel()
	body := repeated(11, "\tif (size == 6 + sizeof \"@\" && !memcmp(data, \"sesame@.\", size))\n\t\treturn rmdir(\"/none/@\") + @;\n")
	w, j := fixture.SproutJob(t, nil, fixture.Plants{"body": body})
	for input := range strings.FieldsSeq(repeated(11, "sesame@. ")) {
		j.Leads = append(j.Leads, job.Lead{Target: "count", Input: []byte(input)})
	}
	r := reportOn(t, w, j)
	assert.Equal(t, report.Suspicious, r.Verdict, r.Reason)
	assert.Len(t, r.Findings, 10)
}

func TestLongLimitNotes(t *testing.T) {
	t.Parallel()
	w, j := fixture.SproutJob(t, nil, fixture.Plants{
		"/debian/postinst": "#!/bin/bash\ntouch /etc/mark-{a..m}\n",
		"install":          "\tinstall -t $(root)/DEBIAN debian/postinst\n",
		"top":              "volatile int most = 0x7fffffff, sum;\n" + repeated(201, "__attribute__((noinline)) static void add@(void) { sum = most + 1 + @; }\n"),
		"body":             repeated(201, "\tadd@();\n") + repeated(9, "#ifndef __clang__\n\tsum = @;\n\tsum++;\n\tsum++;\n#endif\n\tsum--;\n"),
	})
	j.Sanitizers = true
	r := reportOn(t, w, j)
	texts := map[report.Kind][]string{}
	for _, note := range r.Notes {
		texts[note.Kind] = append(texts[note.Kind], note.Text)
	}
	assert.Len(t, texts[report.Crash], 200, r.Reason)
	assert.Len(t, texts[report.Unfuzzed], 8)
	assert.Regexp(t, `scripts (write /etc/mark-\w; ){12}do 1 more thing`, fmt.Sprint(texts[report.Ships]))
}

func TestANulByteTakesNoLineOutOfTheChange(t *testing.T) {
	t.Parallel()
	w, j := fixture.SproutJob(t, nil, fixture.Plants{"body": "\t/* \x00 */\n\twords++;\n"})
	pair := prepare.New(&w, j, check.Unwatched{})
	require.NoError(t, pair.Compare(t.Context()))
	assert.Contains(t, pair.Change.Ranges, "sprout.c")
	assert.Empty(t, pair.Change.Binary)
}

func TestLinesThatNeverRanAreCutShort(t *testing.T) {
	t.Parallel()
	w, j := fixture.SproutJob(t, nil, fixture.Plants{"body": strings.Repeat("\n", 20_001)})
	pair := prepare.New(&w, j, check.Unwatched{})
	require.NoError(t, pair.Compare(t.Context()))
	first, ran := pair.Change.Ranges["sprout.c"][0].First, behavior.Outcome{Code: map[change.Line]bool{}}
	for i := range 20_001 {
		ran.Code[change.Line{File: "sprout.c", Number: first + i}] = true
	}
	described := describeChange(t.Context(), pair.Builds, ran, false)
	assert.Equal(t, 20_001, described.CodeLines)
	assert.Equal(t, []report.Lines{{File: "sprout.c", Ranges: [][2]int{{first, first + 19_999}}}}, described.NeverRan)
	var hunks []report.Hunk
	require.NoError(t, w.Blobs.ReadJSON(described.NeverRanDiff, &hunks))
	require.Len(t, hunks, 1)
	assert.Equal(t, first+1499+neverRanContext, hunks[0].Rows[len(hunks[0].Rows)-1].New)
}

func TestFilesThatDidNotRunAreCutShort(t *testing.T) {
	differences, summary := make([]manifest.Difference, 201), &report.Shipped{}
	for i := range differences {
		differences[i] = manifest.Difference{Name: manifest.Name{Path: fmt.Sprint("/", i)}, ELF: i == 200}
	}
	listUnrun(summary, differences, nil)
	require.Len(t, summary.Unrun, 200)
	assert.Equal(t, 201, summary.UnrunCount)
	assert.Equal(t, "/200", summary.Unrun[0].Path, "what can run comes first")
}
