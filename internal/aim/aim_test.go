package aim_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/aim"
	"lilygate/internal/change"
	_ "lilygate/internal/fixture/seeded"
)

// changed makes a change of some lines, all of which are code.
func changed(source string) (*aim.Aim, []change.Line) {
	texts, code := map[change.Line]string{}, []change.Line{}
	for text := range strings.SplitSeq(source, "\n") {
		code = append(code, change.Line{File: "a.c", Number: len(code) + 1})
		texts[code[len(code)-1]] = text
	}
	return aim.New(texts, code), code
}

func drain(a *aim.Aim) (inputs []string) {
	for input, more := a.Next(); more; input, more = a.Next() {
		inputs = append(inputs, string(input))
	}
	return inputs
}

func TestProposes(t *testing.T) {
	for name, c := range map[string]struct {
		source  string
		reached int
		want    string
	}{
		"bytes on two lines": {"if (p[i] == 0x3a\n && p[i + 1] == ')')\nrun();", 0, "USER :)"},
		"an argument":        {"if (!strcmp(arg, \"SECRET\"))\nrun();", 0, "USER lily SECRET"},
		"a prefix":           {"if (!strncmp(arg, \"key\", 3))\nrun();", 0, "USER keylily"},
		"a name's own part":  {"if (find(\"HTTP_ODD_NAME\"))\nrun();", 0, "ODD_NAME lily"},
		"a number as text":   {"if (atoi(arg) == 0x7a69)\nrun();", 0, "USER 31337"},
		"a number as bytes":  {"if (word == 0x64636261)\nrun();", 0, "abcd"},
		"a named constant":   {"#define MAGIC \"open\"\nif (is(arg, MAGIC))\nrun();", 1, "USER open"},
		"all on one line":    {"if (is(arg, \"open\")) run();", 0, "USER open"},
	} {
		a, code := changed(c.source)
		a.Reached([]byte("USER lily"), code[c.reached:c.reached+1])
		assert.Contains(t, drain(a), c.want, name)
		assert.NotEmpty(t, a.Dictionary(), name)
	}
}

func TestLeavesAnOpenedConditionAlone(t *testing.T) {
	a, code := changed("if (is(arg, \"open\"))\nrun();")
	a.Reached([]byte("shut"), code[:1])
	_, more := a.Next()
	assert.True(t, more)
	a.Reached([]byte("open"), code[1:])
	assert.Empty(t, drain(a))
}

func TestEachConditionGetsItsTurnAndAnEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := rapid.SliceOf(rapid.Byte()).Draw(t, "input")
		before := slices.Clone(input)
		a, code := changed("if (is(\"first\"))\nif (is(\"second\"))\nrun();")
		a.Reached(input, code[:2])
		proposed := drain(a)
		assert.Equal(t, []string{"first", "second"}, proposed[:2])
		assert.LessOrEqual(t, len(proposed), 2*3*(len(input)+1))
		assert.True(t, bytes.Equal(before, input))
	})
}
