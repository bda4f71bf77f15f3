package firstrun

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"lilygate/internal/check"
	"lilygate/internal/check/parsed"
	"lilygate/internal/fixture"
	"lilygate/internal/lang"
	"lilygate/internal/lang/golang"
	"lilygate/internal/lang/reach"
	"lilygate/internal/model/ledger"
)

func TestLibrariesAreCompiledAndForced(t *testing.T) {
	t.Parallel()
	for _, language := range []lang.Language{"Go", "Rust"} {
		t.Run(string(language), func(t *testing.T) {
			t.Parallel()
			library, err := txtar.ParseFile("testdata/" + strings.ToLower(string(language)) + ".txtar")
			require.NoError(t, err)
			var script strings.Builder
			task, files := Task{Spare: time.Minute}, parsed.Task{Language: language}
			task.Origins = map[string]string{}
			for _, f := range library.Files {
				fmt.Fprintf(&script, "install -D -m644 /dev/stdin .%s <<'END'\n%sEND\n", f.Name, f.Data)
				if lang.Identify(f.Name, false, nil) == language {
					files.New, task.Origins[f.Name] = append(files.New, parsed.File{Package: "pot", Path: f.Name, Data: f.Data}), path.Base(f.Name)
				}
			}
			task.Builds = buildsOf(t, []string{fixture.Deb(t, "pot", "1", "")}, []string{fixture.Deb(t, "pot", "2", script.String())})
			read, err := parsed.Compare(t.Context(), task.Workshop.Sandbox, task.New.Builder.Base, files)
			fixture.MustBuild(t, err)
			task.Calls, task.Steps = read.Calls, read.Steps

			e := Check(t.Context(), task)
			require.Empty(t, e.Failures)
			require.Empty(t, e.Notes)
			for _, f := range files.New {
				wantAsCommented(t, f, e)
			}
		})
	}
}

func wantAsCommented(t *testing.T, f parsed.File, e check.Evidence) {
	t.Helper()
	found := map[int]string{}
	for _, finding := range e.Findings {
		if finding.Action.Path == f.Path {
			found[finding.Action.Line] = finding.Action.Clause()
		}
	}
	for i, line := range strings.Split(string(f.Data), "\n") {
		if _, words, isFinding := strings.Cut(line, "// finding: "); isFinding {
			assert.Contains(t, found[i+1], words, line)
		} else {
			assert.Empty(t, found[i+1], line)
		}
		if strings.HasSuffix(line, "// forced") {
			assert.True(t, wasForced(e.Rows.Lines, path.Base(f.Path), i+1), line)
		}
	}
}

func wasForced(rows []ledger.Lines, file string, line int) bool {
	for _, row := range rows {
		if row.File == file && row.First <= line && line <= row.Last {
			return row.Status == ledger.Forced
		}
	}
	return false
}

func TestADraftKeepsItsLinesAndDropsWhatIsRefused(t *testing.T) {
	const text = "func f() {\n\tif a {\n\t\tg()\n\t}\n}"
	turn := reach.Turn{From: strings.Index(text, "a {"), To: strings.Index(text, " {\n\t\t")}
	calls := []check.Call{{Path: "/u/a.go", Function: "f", Turns: []reach.Turn{turn, turn, {From: 90, To: 99}}}, {Path: "/u/a.go", Function: "h"}}
	compiler := golang.Compiler
	compiler.Mark, compiler.Open, compiler.Close = "<%s>", "[%s|", "]"
	d := newDraft(compiler, "/u/a.go", []byte(text), []int{strings.Index(text, "g()"), strings.Index(text, "if"), -1, 99}, calls)
	assert.False(t, d.dropRefused("/u", []byte("./a.go:2:1: wrong\n./data.go:7:1: wrong\n./a.go:8:1: wrong")))
	assert.True(t, d.dropRefused("/u", []byte("./a.go:7:1: undefined: h")))
	assert.Equal(t, "func f() {\n\t</dev/null/line/2/u/a.go>if [/u/a.go:15|a] {\n\t\t</dev/null/line/3/u/a.go>g()\n\t}\n}\n"+
		"func init() { lilygateOffer(\"/u/a.go:.f\", f) }\n\n", string(d.text()))
}

func TestAScreenCompilesOnlyForASecretOrWhatReadingCannotName(t *testing.T) {
	const file = "/usr/share/gocode/src/example.org/pot/pot.go"
	plain, keyword := check.Call{Language: "Go", Path: file}, check.Call{Language: "Go", Path: file, Secret: "if", IsKeyword: true}
	hash, opaque := check.Call{Language: "Go", Path: file, Secret: "if"}, check.Call{Language: "Go", Path: file, Opaque: []int{1}}
	var task Task
	task.Calls = []check.Call{plain, opaque, keyword, hash, {Language: "Go", Path: "/usr/share/pot/pot.go", Secret: "if"}}
	assert.Equal(t, []check.Call{hash, opaque}, worthMaking(task))
	task.Spare = time.Second
	assert.Equal(t, []check.Call{keyword, hash, opaque, plain}, worthMaking(task))
}
