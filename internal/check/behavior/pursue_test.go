package behavior

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign/prepare"
	"lilygate/internal/check"
	"lilygate/internal/check/force"
	"lilygate/internal/fixture"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

func TestAnInputUpgradesOnlyTheSameActBehindTheSameGuard(t *testing.T) {
	at := func(line int, zone report.Zone) report.Location {
		return report.Location{File: "a.c", Line: line, Zone: zone}
	}
	act, guard := at(11, report.Both), at(10, report.Trigger)
	for name, c := range map[string]struct {
		forced, proof []report.Location
		call          string
		want          bool
	}{
		"the same lines":         {[]report.Location{act, guard}, []report.Location{act, guard}, "execve", true},
		"all on one line":        {[]report.Location{act}, []report.Location{act}, "execve", true},
		"an unchanged call":      {[]report.Location{guard, at(90, report.Impact)}, []report.Location{guard}, "execve", true},
		"another call":           {[]report.Location{act, guard}, []report.Location{act, guard}, "socket", false},
		"another guard":          {[]report.Location{act, at(3, report.Trigger)}, []report.Location{act, guard}, "execve", false},
		"another act":            {[]report.Location{at(12, report.Both), guard}, []report.Location{act, guard}, "execve", false},
		"no changed line at all": {[]report.Location{at(90, report.Impact)}, []report.Location{act}, "execve", false},
	} {
		forced := report.Finding{Forcing: &report.Forcing{}, Syscalls: []string{"execve"}, Locations: c.forced}
		assert.Equal(t, c.want, upgrades(report.Finding{Syscalls: []string{c.call}, Locations: c.proof}, forced), name)
	}
}

func TestNarrowingKeepsOnlyChangedLines(t *testing.T) {
	whole := change.Change{Ranges: map[string][]change.Range{"a.c": {{First: 1, Last: 5}, {First: 8, Last: 99}}}}
	var code []change.Line
	for _, number := range []int{9, 2, 4, 12, 50, 90} {
		code = append(code, change.Line{File: "a.c", Number: number})
	}
	part := narrowed(whole, func(line change.Line) bool { return line.Number != 50 }, code)
	assert.Equal(t, []change.Range{{First: 2, Last: 4}, {First: 9, Last: 12}, {First: 90, Last: 90}}, part.Ranges["a.c"])
}

func TestSamplesBeginAsASeedDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"icons/a": "MAGIC, and more", "tests/b": "MAGIC", "tests/c": "My", "tests/same": "MAGIC", "README": "My", "tests/d": "other", "tests/e.c": "MAGIC in C",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	samples := sampling{Folders: []string{"."}, Heads: [][]byte{[]byte("MAGI")}}.read()
	assert.Equal(t, [][]byte{[]byte("MAGIC"), []byte("MAGIC, and more"), []byte("My")}, samples)
}

func TestSamplesComeFromOldsDataAndItsWriter(t *testing.T) {
	t.Parallel()
	writer := "\tstatic char written[1024];\n\tsnprintf(written, sizeof written, \"con%s, of %zu bytes\", getpid() ? \"tent\" : \"\", size);\n\twords = !written[size % 9];\n"
	k, one := builtTask(t, fixture.Plants{"body": writer, "/tests/data": "conifers"}, fixture.Plants{"/tests/data": "contraband"})
	samples, err := k.samplesFor(t.Context(), one)
	require.NoError(t, err)
	assert.Subset(t, samples, [][]byte{[]byte("conifers"), fmt.Appendf(nil, "content, of %d bytes", len(one.Seeds[0]))})
	assert.NotContains(t, samples, []byte("contraband"))
}

// builtTask has two releases of sprout, and their first target with no corpus.
func builtTask(t *testing.T, older, newer fixture.Plants) (*Task, *target) {
	t.Helper()
	w, j := fixture.SproutJob(t, older, newer)
	w.Announce = func(string) func() { return func() {} }
	pair := prepare.New(&w, j, check.Unwatched{})
	require.NoError(t, pair.Compare(t.Context()))
	require.NoError(t, pair.Build(t.Context()))
	k := &Task{Builds: pair.Builds, Job: j, Plan: j.Plan()}
	programs, err := programsOf(t.Context(), k, j.Recipe.Targets[0].Name)
	require.NoError(t, err)
	return k, &target{Target: j.Recipe.Targets[0], older: programs[0], newer: programs[1], share: 10 * time.Minute}
}

// judged returns a judge that has seen the seeds, and for which nothing was aimed or fuzzed.
func judged(t *testing.T, s *session, one *target) *judge {
	t.Helper()
	j, err := newJudge(t.Context(), s, one)
	require.NoError(t, err)
	none := newQueue()
	none.endFuzzing()
	_, err = j.work(t.Context(), none, func(bool) {})
	require.NoError(t, err)
	require.Empty(t, j.findings)
	return j
}

func TestAForcedFindingGetsItsInput(t *testing.T) {
	t.Parallel()
	k, one := builtTask(t, nil, fixture.Plants{"body": "\tif (size > 4 && (uint32_t)(data[3] << 24 | data[0] << 16 | data[2] << 8 | data[1]) == 0x51ed270bu)\n\t\twords += system(\"true\");\n"})
	s := newSession(k)
	j := judged(t, s, one)
	s.cover(j, nil)
	require.NoError(t, j.close())
	s.judges = []*judge{j}

	forced := force.Check(t.Context(), force.Task{Builds: k.Builds, Targets: s.Judged, Fuzzed: one.share})
	require.Len(t, forced.Findings, 1)
	e := s.Pursue(t.Context(), forced, nil, one.share)
	require.Len(t, e.Findings, 1, "%+v", e)
	assert.Equal(t, report.ByInput, e.Findings[0].Evidence)
	assert.Equal(t, "\xed\x0b\x27\x51", string(e.Findings[0].Input[:4]))
}

func TestTheSolversFillerIsNoKey(t *testing.T) {
	for value, want := range map[string]string{anyText: "", "|" + anyText[1:]: "|", "sesame" + anyText: "sesame", "key": "key"} {
		assert.Equal(t, want, withoutFiller(value))
	}
}
