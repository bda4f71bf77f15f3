package campaign

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/change"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/state/recipedir"
)

// repeated numbers each copy of a text at its "@".
func repeated(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "@", fmt.Sprint(i)))
	}
	return all.String()
}

type silent struct{}

func (silent) Begin(Stage, string) func() { return func() {} }
func (silent) Progress(Progress)          {}

// sproutJob is for two releases with plants, in a suite that has some more sources and no binaries of them.
func sproutJob(b *testing.B, older, newer fixture.Plants, sources ...string) (chroot.Workshop, job.Job) {
	b.Helper()
	w := fixture.Workshop(b)
	suite, err := archive.HostSuite(b.Context(), fixture.Suite(b))
	require.NoError(b, err)
	if len(sources) > 0 {
		a := archivetest.New(b)
		a.Publish("incoming", sources...)
		overlay := a.Suite("incoming")
		overlay.Base = new(suite)
		suite = overlay
	}
	snapshot, err := w.Archive.Read(b.Context(), suite, nil)
	require.NoError(b, err)
	release := func(version string, plants fixture.Plants) job.Release {
		pkg, err := source.Import(fixture.Sprout(b, version, plants), w.Blobs)
		require.NoError(b, err)
		return job.Release{Package: pkg, Suite: snapshot}
	}
	r, err := recipedir.Load(fixture.Path(b, "recipes", "sprout"))
	require.NoError(b, err)
	return *w, job.Job{
		Pair:     job.Pair{Old: new(release("1.0", older)), New: release("1.1", newer)},
		Settings: job.Settings{Mode: job.Default, Duration: 2 * time.Second, Cores: 1}, Recipe: &r,
	}
}

func reportOn(b *testing.B, w chroot.Workshop, j job.Job) report.Report {
	b.Helper()
	result, err := Run(b.Context(), w, j, silent{})
	require.NoError(b, err)
	return result.Report
}

func BenchmarkLimitUnbuilt(b *testing.B) {
	needing := func(name, needs string) string {
		return fixture.SproutNamed(b, name, "1", fixture.Plants{"/debian/control": fmt.Sprintf(
			"Source: %s\nMaintainer: none <none@example.org>\nBuild-Depends: %s\n\nPackage: %[1]s\nArchitecture: any\nDescription: soil\n", name, needs)})
	}
	for name, c := range map[string]struct{ needed, sources int }{"wide": {9, 9}, "deep": {1, 6}} {
		var sources []string
		for i := range c.sources {
			sources = append(sources, needing(fmt.Sprint("soil", i), fmt.Sprint("soil", i+1)))
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w, j := sproutJob(b, nil, fixture.Plants{"source": "Build-Depends: " + repeated(c.needed, "soil@, ") + "make\n"}, sources...)
				r := reportOn(b, w, j)
				assert.Equal(b, report.Inconclusive, r.Verdict)
				assert.Contains(b, r.Reason, "more than 8 of its dependencies, or 5 levels of them, exist only as source")
			}
		})
	}
}

func BenchmarkLimitTangledBuild(b *testing.B) {
	const rules = `	perl -e 'for (0 .. 20001) { open F, ">>made"; print F "\n"; close F; open F, "made"; close F }'` + "\n\tsh made\n"
	w, j := sproutJob(b, nil, fixture.Plants{"rules": rules})
	for b.Loop() {
		r := reportOn(b, w, j)
		assert.Equal(b, report.Inconclusive, r.Verdict)
		assert.Contains(b, r.Reason, "more than 20000 files went into made")
	}
}

func BenchmarkLimitFindings(b *testing.B) {
	body := repeated(11, "\tif (size == 6 + sizeof \"@\" && !memcmp(data, \"sesame@.\", size))\n\t\treturn rmdir(\"/none/@\") + @;\n")
	w, j := sproutJob(b, nil, fixture.Plants{"body": body})
	for input := range strings.FieldsSeq(repeated(11, "sesame@. ")) {
		j.Leads = append(j.Leads, job.Lead{Target: "count", Input: []byte(input)})
	}
	for b.Loop() {
		r := reportOn(b, w, j)
		assert.Equal(b, report.Suspicious, r.Verdict, r.Reason)
		assert.Len(b, r.Findings, 10)
	}
}

func BenchmarkLimitNotes(b *testing.B) {
	w, j := sproutJob(b, nil, fixture.Plants{
		"/debian/postinst": "#!/bin/bash\ntouch /etc/mark-{a..m}\n",
		"install":          "\tinstall -t $(root)/DEBIAN debian/postinst\n",
		"top":              "volatile int most = 0x7fffffff, sum;\n" + repeated(201, "__attribute__((noinline)) static void add@(void) { sum = most + 1 + @; }\n"),
		"body":             repeated(201, "\tadd@();\n") + repeated(9, "#ifndef __clang__\n\tsum = @;\n\tsum++;\n\tsum++;\n#endif\n\tsum--;\n"),
	})
	j.Sanitizers = true
	for b.Loop() {
		r := reportOn(b, w, j)
		texts := map[report.Kind][]string{}
		for _, note := range r.Notes {
			texts[note.Kind] = append(texts[note.Kind], note.Text)
		}
		assert.Len(b, texts[report.Crash], 200, r.Reason)
		assert.Len(b, texts[report.Unfuzzed], 8)
		assert.Regexp(b, `scripts (write /etc/mark-\w; ){12}do 1 more thing`, fmt.Sprint(texts[report.Ships]))
	}
}

// slowCampaign is built, for inputs that take as many hundredths of a second as they begin with.
// Its change is too long to read, and only the input "last" runs all of it.
func slowCampaign(b *testing.B) *campaign {
	b.Helper()
	const wait = "\tchar head[4] = {0};\n\tmemcpy(head, data, size < 3 ? size : 3);\n\tpoll(NULL, 0, 10 * atoi(head));\n"
	older := fixture.Plants{"top": "#include <poll.h>\n", "body": wait, "/Makefile": "check:\n\tfor i in $$(seq 100); do echo 080 $$i >in$$i; sprout in$$i; done\n"}
	newer := maps.Clone(older)
	newer["body"] += "\tif (size == 4 && !memcmp(data, \"last\", 4))\n\t\tgetppid();\n" + strings.Repeat("\n", maxAimedLines)
	w, j := sproutJob(b, older, newer)
	j.Recipe.Tests = true
	c := newCampaign(w, j, silent{})
	require.NoError(b, c.build(b.Context()))
	return c
}

func slowInputs(count int, start string) [][]byte {
	return append(many(count, func(i int) []byte { return fmt.Append(nil, start, i) }), []byte("last"))
}

func BenchmarkLimitChangedLines(b *testing.B) {
	c := slowCampaign(b)
	for b.Loop() {
		texts, err := c.changedText(b.Context(), []change.Line{{File: "sprout.c"}})
		require.NoError(b, err)
		assert.Len(b, texts, 200_000)

		first := c.change.Ranges["sprout.c"][0].First
		c.code = map[change.Line]bool{}
		for i := range 20_001 {
			c.code[change.Line{File: "sprout.c", Number: first + i}] = true
		}
		described := c.describeChange(b.Context())
		assert.Equal(b, 20_001, described.CodeLines)
		assert.Equal(b, []report.Lines{{File: "sprout.c", Ranges: [][2]int{{first, first + 19_999}}}}, described.NeverRan)
		var hunks []report.Hunk
		require.NoError(b, c.workshop.Blobs.ReadJSON(described.NeverRanDiff, &hunks))
		require.Len(b, hunks, 1)
		assert.Equal(b, first+1499+neverRanContext, hunks[0].Rows[len(hunks[0].Rows)-1].New)
	}
}

func BenchmarkLimitReach(b *testing.B) {
	c := slowCampaign(b)
	for b.Loop() {
		for _, p := range []struct {
			count int
			start string
			lines int
		}{{199, "000", 2}, {200, "000", 1}, {100, "040", 1}} {
			definition := c.job.Recipe.Targets[0]
			definition.Seeds = slowInputs(p.count, p.start)
			reached, err := c.probe(b.Context(), definition)
			require.NoError(b, err)
			assert.Len(b, reached.lines, p.lines, p)
		}
	}
}

func BenchmarkLimitSlowRuns(b *testing.B) {
	c := slowCampaign(b)
	t, host := &target{Target: c.job.Recipe.Targets[0]}, c.workshop.Sandbox
	var oldErr, newErr, err error
	t.older, oldErr = c.older.builder.Program(b.Context(), c.older.installation, t.Target)
	t.newer, newErr = c.newer.builder.Program(b.Context(), c.newer.installation, t.Target)
	c.archived.Overlay, err = host.NewLayer()
	require.NoError(b, errors.Join(oldErr, newErr, err))
	require.NoError(b, host.Run(b.Context(), sandbox.Spec{Root: t.newer.Root, Keep: c.archived.Overlay}))
	j, err := c.newJudge(b.Context(), t)
	require.NoError(b, err)
	defer j.close()
	for b.Loop() {
		replayed, err := j.replayArchived(b.Context(), slowInputs(10, "100"))
		require.NoError(b, err)
		assert.LessOrEqual(b, replayed, 10)

		for limit, input := range map[time.Duration]string{aimLimit: "026", traceLimit: "201", patientLimit: "501"} {
			run, err := j.traceOld([]byte(input), ptrace.Options{Timeout: limit})
			require.NoError(b, err)
			assert.True(b, run.Ending.TimedOut, limit)
		}
	}
}

func BenchmarkLimitSuiteReplay(b *testing.B) {
	c := slowCampaign(b)
	for b.Loop() {
		require.NoError(b, c.replaySuite(b.Context()))
		assert.True(b, c.result.Report.Targets[0].CutShort)
	}
}
