package scout

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
)

const manual = `.TH BED 1
.TP
\fB\-f\fR \fIFILE\fR
.TP
.BR \-\-depth=N ", " \-\-output=FILE ", " \-\-help
.It Fl q
  weed    pull the weeds
$ bed \-r plan.txt plan.out | less
`

func TestReadUsage(t *testing.T) {
	c := readUsage("/usr/bin/bed", plainText(manual))
	assert.Equal(t, [][]string{{"-r", input, output}, {"-f", input}, {"weed", input}, {"weed"}}, c.Forms)
	assert.Equal(t, [][]string{{"--depth", "2"}, {"--output", output}, {"-q"}, {"-r"}}, c.Options)
}

func FuzzReadUsage(f *testing.F) {
	f.Add(manual)
	f.Fuzz(func(t *testing.T, text string) {
		c := readUsage("/usr/bin/bed", plainText(text))
		assert.LessOrEqual(t, len(c.Forms), 3*maxForms)
		assert.LessOrEqual(t, len(c.Options), maxOptions)
		assert.LessOrEqual(t, len(readChoices(text, map[string]bool{"weed": true})), maxAllChoices)
	})
}

func TestATestsWordsStayWords(t *testing.T) {
	const nasty = "it's $(false) `false`\n\\ *"
	s := start{Dir: "/", Args: []string{"/bin/sh", "-c", `printf '%s|%s|%s' "$0" "$SEASON" "$LD_PRELOAD"`, nasty}, Env: []string{"SEASON=" + nasty, "LD_PRELOAD=x", "no name=1", "9=1"}}
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", string(s.script(func(string) bool { return true })))
	cmd.Env = []string{}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, nasty+"|"+nasty+"|", string(out))
}

// Whatever a test suite leaves in a record, all of it reaches the shell in quotes.
func FuzzReadStarts(f *testing.F) {
	f.Add([]byte("/build\x00./bed\x00it's\x00"), []byte("A=$(b)\x00PWD=/\x00"))
	dir, word := f.TempDir(), `('[^']*'|\\')+`
	require.NoError(f, os.CopyFS(dir, fstest.MapFS{"1/0": {Data: []byte("input")}, "1/1": {Data: []byte("file")}}))
	script := regexp.MustCompile(strings.ReplaceAll(`^cd W\n(export W\n)*exec( W)+ <W\n$`, "W", word))
	f.Fuzz(func(t *testing.T, words, environment []byte) {
		require.NoError(t, os.WriteFile(dir+"/1/words", words, 0o600))
		require.NoError(t, os.WriteFile(dir+"/1/environment", environment, 0o600))
		for _, s := range readStarts(dir) {
			assert.Regexp(t, script, string(s.script(func(string) bool { return false })))
		}
	})
}

// Whatever a library's debug information says, each call that is planned can be written in C.
func FuzzReadPrototypes(f *testing.F) {
	path := filepath.Join(f.TempDir(), "libplot.so")
	out, err := exec.CommandContext(f.Context(), "cc", "-g", "-shared", "-nostdlib", "-Wl,-N", "-o", path, "testdata/plot.c").CombinedOutput()
	require.NoError(f, err, "%s", out)
	require.Len(f, readPrototypes(path), 4)
	sample, err := os.ReadFile(path)
	require.NoError(f, err)
	f.Add(sample)
	f.Fuzz(func(t *testing.T, library []byte) {
		require.NoError(t, os.WriteFile(path, library, 0o600))
		for _, call := range planCalls(readPrototypes(path), nil) {
			assert.Regexp(t, `^\w+$`, call.Symbol)
			assert.Len(t, call.Args, len(call.Types))
			assert.NotContains(t, call.Types, "", call.Symbol)
		}
	})
}

func TestSpreadAndInterleaveKeepOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := slices.Sorted(slices.Values(rapid.SliceOfDistinct(rapid.Int(), rapid.ID).Draw(t, "items")))
		count := rapid.IntRange(1, 9).Draw(t, "count")
		some := spread(items, count)
		assert.Len(t, slices.Compact(slices.Clone(some)), min(count, len(items)))
		assert.True(t, slices.IsSorted(some))
		assert.ElementsMatch(t, slices.Concat(items, some), interleave(items, some))
	})
}

// The generated harness is compiled and run, so that the calls are checked against the real ABI.
func TestGeneratedHarnessCallsMethods(t *testing.T) {
	dir := t.TempDir()
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	write := func(name string, content []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	source, err := filepath.Abs("testdata")
	require.NoError(t, err)
	run("c++", "-O2", "-g", "-shared", "-fPIC", "-o", "libbed.so", source+"/bed.cc")

	l := library{Name: "libbed", Link: "-l:libbed.so", Functions: planCalls(readPrototypes(filepath.Join(dir, "libbed.so")), nil)}
	index := func(name string) int {
		return slices.IndexFunc(l.Functions, func(f function) bool { return f.Name == name })
	}
	assert.Negative(t, index("say"), "variable arguments cannot be given")
	target := l.harness(nil)
	for name, content := range target.Files {
		write(name, content)
	}
	run(append([]string{"c++", target.Harness, source + "/main.cc", "-L.", "-Wl,-rpath,."}, target.Libs...)...)
	write("input", plan{steps: []int{index("sow"), index("Bed"), index("sow"), index("load"), index("fail")}, data: []byte("lily")}.encode())
	assert.Equal(t, "made sown:lily loaded:lily freed", run("./a.out", "input"))

	l.Functions[index("sow")].Changed = true
	e := exploration{library: l, makeable: l.makeable(), samples: [][]byte{[]byte("iris")}}
	e.ways = map[string][]plan{l.Functions[index("Bed")].Makes: {{steps: []int{index("Bed")}}}}
	aimed := e.aimed(nil)
	require.NotEmpty(t, aimed)
	write("input", aimed[len(aimed)-1])
	assert.Equal(t, "made sown:iris freed", run("./a.out", "input"), "a changed method gets an object that the library has made")
}

func TestNoHarnessSendsSignals(t *testing.T) {
	for name, want := range map[string]bool{"bed_kill": false, "killpg": false, "BedKill": false, "bed_skill": true} {
		_, callable := planCall(prototype{name: name, result: shape{base: void}})
		assert.Equal(t, want, callable, name)
	}
}

func TestEachOptionIsGivenWithAnInput(t *testing.T) {
	c := command{Options: [][]string{{"--depth", "2"}}}
	lines := commandLines(c, []invocation{{args: []string{"bed", "-r", input}, seeds: [][]byte{[]byte("lily")}}})
	for _, want := range []string{"--help\n", "--depth 2 -r /tmp/input\nlily", "--depth 2 -r \nlily"} {
		assert.Contains(t, lines, []byte(want))
	}
}

func TestAnOptionIsGivenTheValuesThatItsDescriptionNames(t *testing.T) {
	const usage = `  -L language   one of
        svg, or x-tikz.
  -q     says nothing of svg
  -s, --sort=KEY   by name, or N for none
`
	c := command{Choices: readChoices(usage, map[string]bool{"svg": true, "x-tikz": true, "name": true, "pdf": true})}
	assert.Equal(t, [][]string{{"-L", "2"}, {"-L", "svg"}, {"-L", "x-tikz"}, {"--sort=2"}, {"--sort=name"}, {"--sort=N"}}, c.Choices)
	lines := chosenLines(c, []invocation{{args: []string{"bed", "-r", input}, seeds: [][]byte{[]byte("lily")}}})
	assert.Contains(t, lines, []byte("-L svg \nlily"))
	assert.Contains(t, lines, []byte("--sort=name -r \nlily"))

	c.Choices = slices.Repeat(c.Choices, 60)
	lines = chosenLines(c, []invocation{{args: []string{"bed"}, seeds: [][]byte{make([]byte, maxSampleSize)}}})
	assert.InDelta(t, 8<<20-maxSampleSize/2, len(slices.Concat(lines...)), maxSampleSize/2)
}
