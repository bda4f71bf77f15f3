package scout

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/lang/python"
	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/change"
)

// outlineOf gives ten lines to each function, which is spelled as its name and the names that it uses.
func outlineOf(functions string) map[string]syntax.Outline {
	var o syntax.Outline
	for i, function := range strings.Split(functions, ";") {
		words := strings.Fields(function)
		names := strings.Split(words[0], ".")
		o.Functions = append(o.Functions, syntax.Declared{
			Classes: names[:len(names)-1], Name: names[len(names)-1], First: 10*i + 1, Last: 10*i + 9, Parameters: []string{""}, Uses: words[1:],
		})
	}
	return map[string]syntax.Outline{"a.py": o}
}

func TestEntries(t *testing.T) {
	for name, c := range map[string]struct{ older, newer, want string }{
		"the changed function itself":    {"load; other", "load; other", "load"},
		"the nearest and the farthest":   {"a; b a; c b; d c; e d", "a; b a; c b; d c; e d", "a b d e"},
		"the callers of a private one":   {"_c; _b _c; a _b; other", "_c; _b _c; a _b; other", "a"},
		"the callers of a new one":       {"read", "load; read load", "read"},
		"none that OLD lacks":            {"other", "load; read load; other", ""},
		"a constructor by its class":     {"Pot.__init__", "Pot.__init__", "Pot"},
		"no method of a private class":   {"_Pot.fill; use fill", "_Pot.fill; use fill", "use"},
		"none, where calls go in a ring": {"_a _b; _b _a", "_a _b; _b _a", ""},
	} {
		first := change.Change{Ranges: map[string][]change.Range{"a.py": {{First: 5, Last: 5}}}}
		found := entriesOf(python.Fuzzer, first, outlineOf(c.older), outlineOf(c.newer))
		var calls []string
		for _, e := range found.calls {
			calls = append(calls, e.call)
		}
		assert.Equal(t, c.want, strings.Join(calls, " "), name)
		assert.Equal(t, c.want == "", found.lacking, name)
	}
}

func TestUpstreamsHarnessComesWithItsCompanionsAndCorpus(t *testing.T) {
	found := treeOf(t, map[string]string{
		"fuzz/fuzz_load.py": "atheris.Setup(sys.argv, one)", "fuzz/helpers.py": "x = 1", "fuzz/corpus/a": "sample",
		"tests/test_load.py": "load('a')", "tests/test_other.py": "pass",
	}).gather(gathering{Suffix: ".py", Names: []string{"load"}})
	assert.Equal(t, []string{"tests/test_load.py"}, found.Tests)
	if assert.Len(t, found.Harnesses, 1) {
		assert.Contains(t, found.Harnesses[0].Files, "helpers.py")
		assert.Equal(t, [][]byte{[]byte("sample")}, found.Harnesses[0].Seeds)
	}
}

func TestPythonsConstantsAreRespelled(t *testing.T) {
	line := change.Line{File: "a.py", Number: 1}
	texts := Respell(map[change.Line]string{line: `  elif a == 'b"\'#' or c in "d'": # 'e'`})
	assert.Equal(t, `if a == "b\"\'#" or c in "d'": `, texts[line])
}
