package force_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign/prepare"
	"lilygate/internal/check"
	"lilygate/internal/check/force"
	"lilygate/internal/fixture"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func TestForcing(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			task, planted := taskOf(t, file)
			e := force.Check(t.Context(), task)
			require.Empty(t, e.Failures)
			assert.True(t, slices.ContainsFunc(e.Rows.Lines, func(l ledger.Lines) bool { return l.Status == ledger.Forced }))

			var wanted, found []string
			for line := range strings.Lines(planted) {
				if _, rest, marked := strings.Cut(line, "/* waits for "); marked {
					wanted = append(wanted, strings.TrimSuffix(rest, " */\n"))
				}
				if _, rest, marked := strings.Cut(line, "/* is noted: "); marked {
					assert.True(t, slices.ContainsFunc(e.Notes, func(n report.Note) bool {
						return strings.Contains(n.Text, strings.TrimSuffix(rest, " */\n")) && n.Locations[0].Text+"\n" == line
					}), "%s is not in %v", line, e.Notes)
				}
			}
			for _, f := range e.Findings {
				waits := strings.TrimSpace(fmt.Sprint(f.Forcing.Waits, " ", f.Forcing.Value))
				found = append(found, waits)
				assert.Contains(t, fmt.Sprint(f.Locations[:min(len(f.Locations), 3)]), "waits for "+waits)
				assert.True(t, recurs(t, task, f), waits)
			}
			assert.ElementsMatch(t, wanted, found, "%v", e.Notes)
		})
	}
}

func recurs(t *testing.T, task force.Task, f report.Finding) bool {
	t.Helper()
	if f.Target == "" {
		task.Targets = nil
	}
	replay, err := force.Reproduce(t.Context(), task, f)
	require.NoError(t, err)
	return replay.Recurs
}

// taskOf builds two releases of sprout, and returns all that is planted in the new one.
func taskOf(t *testing.T, file string) (_ force.Task, planted string) {
	t.Helper()
	archive, err := txtar.ParseFile(file)
	require.NoError(t, err)
	older, newer := fixture.Plants{}, fixture.Plants{}
	for _, section := range archive.Files {
		side, mark, _ := strings.Cut(section.Name, "/")
		if side != "new" {
			older[mark] = string(section.Data)
		}
		if side != "old" {
			newer[mark], planted = string(section.Data), planted+string(section.Data)
		}
	}
	w, j := fixture.SproutJob(t, older, newer)
	pair := prepare.New(&w, j, check.Unwatched{})
	require.NoError(t, pair.Compare(t.Context()))
	require.NoError(t, pair.Build(t.Context()))
	program, err := pair.New.Builder.Program(t.Context(), pair.New.Installation, j.Recipe.Targets[0])
	require.NoError(t, err)
	target := force.Target{Name: "count", Program: program, Inputs: [][]byte{[]byte("an ordinary input\n")}}
	return force.Task{Builds: pair.Builds, Targets: []force.Target{target}, Fuzzed: 10 * time.Minute}, planted
}
