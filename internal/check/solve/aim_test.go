package solve_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/check/solve"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
)

// changed makes a change of some lines, all of which are code.
func changed(source string) (*solve.Aim, []change.Line) {
	texts, code := map[change.Line]string{}, []change.Line{}
	for text := range strings.SplitSeq(source, "\n") {
		code = append(code, change.Line{File: "a.c", Number: len(code) + 1})
		texts[code[len(code)-1]] = text
	}
	return solve.New(texts, code, nil, 1), code
}

// drain returns all that is proposed, for a program in which nothing opens.
func drain(a *solve.Aim) (proposed []string) {
	for worked := true; worked; {
		_, worked, _ = a.Step(func(inputs [][]byte, _ trace.Watch) ([]trace.Path, error) {
			proposed = append(proposed, string(inputs[0]))
			return make([]trace.Path, 1), nil
		}, false)
	}
	return proposed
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
		a.Know([]byte("USER lily"), trace.Path{Lines: code[c.reached : c.reached+1]})
		assert.Contains(t, drain(a), c.want, name)
		assert.NotEmpty(t, a.Dictionary(), name)
	}
}

func TestAnOpenedConditionWaitsForAShutOne(t *testing.T) {
	a, code := changed("if (is(arg, \"shut\"))\nrun();\nif (is(arg, \"opened\"))\nrun();")
	a.Know([]byte("x"), trace.Path{Lines: []change.Line{code[0], code[2], code[3]}})
	assert.Equal(t, []string{"shut", "shutx", "x shut"}, drain(a)[:3])
}

func TestEachConditionGetsItsTurnAndAnEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := rapid.SliceOf(rapid.Byte()).Draw(t, "input")
		before := slices.Clone(input)
		a, code := changed("if (is(\"first\"))\nif (is(\"second\"))\nrun();")
		a.Know(input, trace.Path{Lines: code[:2]})
		proposed := drain(a)
		assert.ElementsMatch(t, []string{"first", "second"}, proposed[:2])
		assert.LessOrEqual(t, len(proposed), 2*4*(len(input)+1))
		assert.True(t, bytes.Equal(before, input))
	})
}
