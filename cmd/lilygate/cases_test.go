package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check/locate"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// want is one campaign of a case, and what it must report. In NEW's plants, a
// line marked "shown" must be among the locations, and one marked "first" first.
type want struct {
	// The Recipe "none" has the campaign find its own targets.
	Mode, Recipe string
	Flags        []string
	// Whole lets a campaign that should find something run to its end.
	Whole bool
	// Race has the race detector watch the campaign.
	Race bool

	Verdict  report.Verdict
	Reason   string
	Advice   string
	Findings int
	Syscalls []string
	// Target is how the name of the finding's target begins.
	Target string
	// Frame is in the stack of a note.
	Frame  string
	Ending string
	// Says is part of the text of a note of that kind.
	Note report.Kind
	Says string
	// Proof is the finding's input.
	Proof string
	Log   string
	// BuildLine is part of the line that a finding in the build shows.
	BuildLine string `toml:"build_line"`
	// Evidence is how the first finding is known, and Can is its capability. At is part of the text of one of its lines.
	Evidence report.Evidence
	Can, At  string
	// Unrun says that a clean release is only screened.
	Unrun bool
	// AllCovered shows that a clean verdict was not for want of running the change.
	AllCovered bool `toml:"all_covered"`
}

// TestCases vets two releases of sprout for each file of testdata/cases. The
// sections old/MARK, new/MARK and both/MARK are planted at the marks, and each
// section named want is a campaign.
func TestCases(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(fixture.Path(t, "cases", "*.txtar"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	// The cases share a database, so that most inherit the corpus of the plain OLD.
	state := fixture.StateDir(t)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			plants, wants := readCase(t, file)
			older, newer := fixture.Sprout(t, "1.0", plants["old"]), fixture.Sprout(t, "1.1", plants["new"])
			for _, w := range wants {
				w.vet(t, state, older, newer)
			}
		})
	}
}

// vet runs the campaign on two releases of sprout, and checks its report.
func (w want) vet(t *testing.T, state, older, newer string) {
	t.Helper()
	args := []string{
		"vet", older, newer, "--state-dir", state, "--format", "json", "--mode", cmp.Or(w.Mode, "default"),
	}
	if args = append(args, w.Flags...); w.Recipe != "none" {
		args = append(args, "--recipe", fixture.Path(t, "recipes", cmp.Or(w.Recipe, "sprout")))
	}
	if !w.Whole {
		args = append(args, "--fail-fast")
	}
	o := w.run(t, append(args, "--duration", "4s"))
	if r := decode[report.Report](t, o); w.awaits(r) {
		o = w.run(t, append(args, "--duration", "20s"))
	}
	w.check(t, o, filepath.Join(filepath.Dir(newer), "sprout", "sprout.c"))
}

func readCase(t *testing.T, file string) (map[string]fixture.Plants, []want) {
	t.Helper()
	archive, err := txtar.ParseFile(file)
	require.NoError(t, err)
	plants := map[string]fixture.Plants{"old": {}, "new": {}}
	var wants []want
	for _, section := range archive.Files {
		if side, mark, planted := strings.Cut(section.Name, "/"); planted {
			for name := range plants {
				if side == name || side == "both" {
					plants[name][mark] = string(section.Data)
				}
			}
			continue
		}
		var w want
		require.NoError(t, toml.NewDecoder(bytes.NewReader(section.Data)).DisallowUnknownFields().Decode(&w))
		wants = append(wants, w)
	}
	require.NotEmpty(t, wants)
	return plants, wants
}

func (w want) run(t *testing.T, args []string) outcome {
	t.Helper()
	if w.Race {
		return execute(t, "lilygate", args...)
	}
	return lilygate(t, args...)
}

// awaits reports whether a campaign has not come upon all that is wanted, as a short search
// on a busy machine may not. One that reports a finding or a failure gets no second try.
func (w want) awaits(r report.Report) bool {
	lacksInput := len(r.Findings) > 0 && r.Findings[0].Evidence != report.ByInput && w.Evidence == "" && w.BuildLine == ""
	return lacksInput || r.Verdict == report.Clean && (w.Verdict == report.Suspicious || !w.isNoted(r))
}

func (w want) isNoted(r report.Report) bool {
	return w.Note == "" || slices.ContainsFunc(r.Notes, func(n report.Note) bool { return n.Kind == w.Note && strings.Contains(n.Text, w.Says) })
}

func (w want) check(t *testing.T, o outcome, sourceFile string) {
	t.Helper()
	r := decode[report.Report](t, o)
	require.Equal(t, w.Verdict, r.Verdict, "mode %q: %s", w.Mode, r.Reason)
	assert.Equal(t, w.Verdict.ExitStatus(), o.status)
	assert.Contains(t, r.Reason, w.Reason)
	assert.Contains(t, r.Advice(), w.Advice)
	assert.True(t, w.isNoted(r), "notes: %v", r.Notes)
	if w.Frame != "" {
		require.Len(t, r.Notes, 1)
		assert.Contains(t, strings.Join(r.Notes[0].Stack, "\n"), w.Frame)
	}
	if slices.Contains(w.Flags, "--libfuzzer") {
		assert.Positive(t, r.Targets[0].LibFuzzerExecs)
	}
	if w.Log != "" {
		assert.Contains(t, r.Failures[0].Tail, w.Log)
	}
	if r.Change != nil {
		assert.Equal(t, r.Change.Lines, r.Examined.Total())
	}
	if w.Verdict == report.Clean {
		assert.Equal(t, w.Unrun, r.Examined.Ran == 0, r.Extent())
	}
	if w.AllCovered {
		assert.Equal(t, r.Targets[0].ChangedLines, r.Targets[0].ChangedLinesCovered)
	}
	if w.Verdict != report.Suspicious {
		assert.Empty(t, r.Findings)
		return
	}
	assert.Empty(t, r.Failures)
	require.Len(t, r.Findings, max(1, w.Findings))
	finding := r.Findings[0]
	if w.Evidence != "" {
		assert.Equal(t, w.Evidence, finding.Evidence)
		assert.Contains(t, finding.Capabilities, w.Can)
		isAt := func(l report.Location) bool { return strings.Contains(l.Text, w.At) }
		assert.True(t, w.At == "" || slices.ContainsFunc(finding.Locations, isAt), finding.Locations)
		return
	}
	if w.BuildLine != "" {
		assert.Contains(t, finding.Lineage.Command, w.BuildLine)
		assert.Contains(t, finding.Locations[0].Text, w.BuildLine)
		return
	}
	assert.Subset(t, finding.Syscalls, w.Syscalls)
	assert.Regexp(t, "^"+w.Target, finding.Target)
	assert.Contains(t, finding.New.Ending, w.Ending)
	assert.Positive(t, finding.SecondsToFind)
	if w.Proof != "" {
		assert.Equal(t, w.Proof, string(finding.Input))
	}
	checkLocations(t, finding.Locations, sourceFile)
}

func checkLocations(t *testing.T, locations []report.Location, sourceFile string) {
	t.Helper()
	require.NotEmpty(t, locations)
	assert.LessOrEqual(t, len(locations), locate.MaxLines)
	content, err := os.ReadFile(sourceFile)
	require.NoError(t, err)
	for i, text := range strings.Split(string(content), "\n") {
		if strings.Contains(text, "/* first */") {
			assert.Equal(t, report.Location{File: "sprout.c", Line: i + 1, Zone: report.Both, Text: text}, locations[0])
		}
		if strings.Contains(text, "/* shown */") {
			assert.True(t, slices.ContainsFunc(locations, func(l report.Location) bool { return l.Line == i+1 }), "%q is not in %v", text, locations)
		}
	}
}
