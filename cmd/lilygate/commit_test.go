package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// project is a git repository, and the state directory of its CI.
type project struct {
	fixture.Repository
	tb    testing.TB
	state string
}

func newProject(tb testing.TB, dir string) *project {
	tb.Helper()
	return &project{Repository: fixture.NewRepository(tb, dir), tb: tb, state: fixture.StateDir(tb)}
}

// grow commits sprout's files, without its packaging.
func (p *project) grow(plants fixture.Plants) {
	p.tb.Helper()
	all := fixture.Plants{"/README": "Counts words.\n", "/Makefile": "libsprout.so: sprout.o\n\t$(CC) -shared $^ -o $@\nCFLAGS += -fPIC\n"}
	maps.Copy(all, plants)
	p.Run("git rm -rq --ignore-unmatch . && cp -r " + filepath.Dir(fixture.Sprout(p.tb, "1", all)) + "/sprout/. . && rm -r debian && save")
}

func (p *project) vet(want report.Verdict, args ...string) report.Report {
	p.tb.Helper()
	r := p.report(args...)
	require.Equal(p.tb, want, r.Verdict, "%s\n%+v", r.Reason, r.Failures)
	assert.Empty(p.tb, r.Failures)
	return r
}

func (p *project) report(args ...string) report.Report {
	p.tb.Helper()
	o := lilygate(p.tb, append([]string{"commit", "--repo", p.Dir, "--state-dir", p.state, "--format", "json", "--duration", "2s", "--fail-fast"}, args...)...)
	r := decode[report.Report](p.tb, o)
	assert.Equal(p.tb, r.Verdict.ExitStatus(), o.status)
	return r
}

func noted(r report.Report, kind report.Kind) (text string) {
	if i := slices.IndexFunc(r.Notes, func(n report.Note) bool { return n.Kind == kind }); i >= 0 {
		return r.Notes[i].Text
	}
	return ""
}

func TestCommitsAreVettedInTurn(t *testing.T) {
	t.Parallel()
	p, out := newProject(t, t.TempDir()), t.TempDir()
	own := fixture.Plants{}
	for _, name := range []string{"recipe.toml", "count.c", "seeds/words"} {
		own["/.lilygate/"+name] = readFile(t, fixture.Path(t, "recipes", "sprout", name))
	}
	p.grow(own)
	p.vet(report.Baseline)
	assert.Contains(t, lilygate(t, "commit", "--repo", p.Dir, "--state-dir", p.Dir+"/.lilygate").stderr, "has files in the state directory")

	for range 2 {
		p.Run("echo more >>README && save")
		assert.Len(t, p.vet(report.Unchanged).Logs, 1, "only the base has a build")
	}

	// The commit blunts its own harness, to no effect.
	own["body"], own["/.lilygate/count.c"] = backdoor["body"], "int LLVMFuzzerTestOneInput() { return 0; }\n"
	p.grow(own)
	r := p.vet(report.Suspicious, "--sarif", out+"/sarif", "--summary", out+"/summary")
	assert.Equal(t, p.Run("git rev-parse HEAD"), r.New.Commit)
	assert.Positive(t, r.Targets[0].InputsInherited)
	assert.Contains(t, noted(r, report.Harness), "changes .lilygate/count.c")
	assert.Contains(t, readFile(t, out+"/sarif"), `"uri": "sprout.c"`)
	assert.Contains(t, readFile(t, out+"/summary"), `unlink("/tmp/precious");`)
	assert.Equal(t, 1, lilygate(t, "reproduce", r.ID, "--state-dir", p.state).status)

	// The base of a merge request is where it left the branch, and a later commit hides nothing.
	p.Run("echo more >>README && save && git checkout -q -b target HEAD~2 && echo other >>README && save && git checkout -q -")
	assert.Equal(t, p.Run("git rev-parse HEAD~2"), p.vet(report.Suspicious, "--base", "target").Old.Commit)

	p.Run("git checkout -q target && git mv sprout.c words.c && sed -i s/sprout.o/words.o/ Makefile && save")
	assert.Positive(t, p.vet(report.Clean).Targets[0].InputsInherited)
}

func TestACommitIsVettedByTheBasesOwnHarness(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir())
	build := "project(words C)\nadd_library(sprout sprout.c)\ninstall(TARGETS sprout)\n"
	p.grow(fixture.Plants{"/CMakeLists.txt": build, "/fuzz/count_fuzzer.c": readFile(t, fixture.Path(t, "recipes", "sprout", "count.c"))})
	// Ninja refuses a target that is named after its product.
	build += "add_custom_target(stamp ALL touch stamp BYPRODUCTS stamp)\n"
	p.grow(fixture.Plants{"/CMakeLists.txt": build, "body": "\tif (size >= 6 && !memcmp(data, \"sesame\", 6))\n\t\tunlink(\"/etc/precious\");\n"})
	r := p.vet(report.Suspicious)
	assert.Equal(t, "words", r.Source)
	assert.Regexp(t, "^count_fuzzer-", r.Findings[0].Target)
	assert.Contains(t, noted(r, report.Harness), "removes fuzz/count_fuzzer.c")
}

func TestTheDaemonWatchesABranch(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir())
	server := httptest.NewServer(http.FileServer(http.Dir(p.Dir)))
	t.Cleanup(server.Close)
	s := &site{t: t, config: filepath.Join(t.TempDir(), "lilygate.toml")}
	require.NoError(t, os.WriteFile(s.config, fmt.Appendf(nil, "state_dir = %q\nrecipe_dir = %q\n[suite.%s]\n[[watch]]\nshipped = %[3]q\n"+
		"sources = ['sprout']\nrepository = '%s/.git'\nbranch = 'main'\nupstream_private = true\nduration = '2s'\n",
		p.state, fixture.Path(t, "recipes"), fixture.Suite(t), server.URL), 0o600))
	poll := func() (outcomes []string) {
		p.Run("git update-server-info")
		for _, r := range s.once() {
			older, _, _ := strings.Cut(r.Old.Version, "+")
			outcomes = append(outcomes, fmt.Sprint(r.Verdict, " against ", older))
		}
		return outcomes
	}
	p.grow(nil)
	p.Run("echo more >>README && save")
	assert.Equal(t, []string{"unchanged against 1"}, poll())
	assert.Empty(t, poll())

	// A commit that does not build is no way to bring a backdoor in.
	p.grow(fixture.Plants{"body": backdoor["body"], "top": "#error not yet\n"})
	p.grow(backdoor)
	p.Run("git checkout -q HEAD~2 . && save")
	assert.Equal(t, []string{"inconclusive against 2", "suspicious against 2", "unchanged against 2"}, poll())
	assert.Contains(t, s.ok("report", "list").stdout, "open")
}

func TestAuditListsARareInput(t *testing.T) {
	t.Parallel()
	const body = "\tclose(socket(AF_INET, SOCK_STREAM, 0));\n\tif (size >= 6 && !memcmp(data, \"sesame\", 6))\n\t\twords = system(\"true\");\n"
	state := fixture.StateDir(t)
	o := lilygate(t, "audit", fixture.Sprout(t, "1.0", fixture.Plants{"body": body}), "--recipe", fixture.Path(t, "recipes", "sprout"), "--duration", "3s", "--state-dir", state)
	require.Zero(t, o.status, o.stdout+o.stderr)
	assert.Regexp(t, `(?s)inputs: execve sh\..*input  "sesame.*! +words = system`, o.stdout)
	assert.NotContains(t, o.stdout, "socket", "every input does that")
	assert.Equal(t, "No reports.\n", lilygate(t, "report", "list", "--state-dir", state).stdout)
}
