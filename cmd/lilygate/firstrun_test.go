package main

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// markedLine is one of a file under testdata/firstrun that only the new version has.
type markedLine struct {
	path       string
	number     int
	text, does string
}

// markedDebs packs a file's sections without their marked lines, and with them. One that ends in .c becomes a library.
func markedDebs(t *testing.T, name, mark string) (older, newer string, lines []markedLine) {
	t.Helper()
	archive, err := txtar.ParseFile(fixture.Path(t, "firstrun", name))
	require.NoError(t, err)
	var scripts [2]string
	for _, file := range archive.Files {
		shipped, isC := strings.CutSuffix(file.Name, ".c")
		var texts [2]string
		for i, text := range slices.Collect(strings.Lines(string(file.Data))) {
			texts[1] += text
			if _, does, marked := strings.Cut(text, mark); marked {
				lines = append(lines, markedLine{"/" + shipped, i + 1, strings.TrimSuffix(text, "\n"), strings.Trim(does, " */\n")})
			} else {
				texts[0] += text
			}
		}
		for i, text := range texts {
			scripts[i] += fmt.Sprintf("mkdir -p %s; cat >%s <<'END'\n%sEND\n", path.Dir(file.Name), file.Name, text)
			if isC {
				scripts[i] += fmt.Sprintf("cc -s -shared -fPIC -o %s %s; rm %[2]s\n", shipped, file.Name)
			}
		}
	}
	const last = "chmod -R 755 usr/bin"
	return fixture.Deb(t, "sprig", "1.0", scripts[0]+last), fixture.Deb(t, "sprig", "1.1", scripts[1]+last), lines
}

func screenDebs(t *testing.T, older, newer string) report.Report {
	t.Helper()
	return decode[report.Report](t, lilygate(t, "screen", older, newer, "--state-dir", fixture.StateDir(t), "--format", "json"))
}

func firstRunActions(r report.Report) map[string]report.Action {
	actions := map[string]report.Action{}
	for _, f := range r.Findings {
		if f.Kind == report.FirstRun {
			actions[f.Action.Path] = *f.Action
		}
	}
	return actions
}

func TestFirstRunNamesEachLanguagesLine(t *testing.T) {
	t.Parallel()
	older, newer, lines := markedDebs(t, "payloads.txtar", "FOUND")
	r := screenDebs(t, older, newer)
	assert.Equal(t, report.Suspicious, r.Verdict)
	actions := firstRunActions(r)
	assert.Len(t, actions, len(lines), "%v", actions)
	for _, line := range lines {
		if strings.Contains(line.path, ".so") {
			line.number, line.text = 0, ""
		}
		a := actions[line.path]
		assert.Contains(t, a.Does, line.does, line.path)
		assert.Equal(t, line.number, a.Line, line.path)
		assert.Equal(t, line.text, a.Text, line.path)
	}
}

func TestFirstRunOnlyNotesWhatHonestReleasesDo(t *testing.T) {
	t.Parallel()
	older, newer, lines := markedDebs(t, "harmless.txtar", "NOTED")
	r := screenDebs(t, older, newer)
	assert.Empty(t, firstRunActions(r))
	assert.Empty(t, r.Failures)
	for _, line := range lines {
		assert.Contains(t, fmt.Sprint(r.Notes), line.does)
	}
}
