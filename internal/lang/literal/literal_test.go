package literal_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/lang/literal"
)

func TestScan(t *testing.T) {
	text := func(s string) literal.Literal { return literal.Literal{Kind: literal.String, Text: s} }
	number := func(n uint64, telling bool) literal.Literal {
		return literal.Literal{Kind: literal.Number, Value: n, Telling: telling}
	}
	for line, want := range map[string][]literal.Literal{
		`if (p[1] == 0x3aU && ')' != c)`:  {number(1, false), number(0x3a, true), number(')', true)},
		`f("a\"b\n\0\x7g", "//") // "no"`: {text("a\"b\n\x00\x07g"), text("//")},
		`x2 = '"' /* 7 */ + 010; /* "no`:  {number('"', true), number(8, false)},
		`case 300: f("", 1.5e3);`:         {number(300, true), number(1, false)},
		`#include "config.h"`:             nil,
	} {
		assert.Equal(t, want, literal.Scan(line), line)
	}
}

func TestAnyBytesSurviveQuoting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, quoted := rapid.SliceOfN(rapid.Byte(), 1, 20).Draw(t, "bytes"), ""
		for _, b := range want {
			quoted += fmt.Sprintf(rapid.SampledFrom([]string{`\%o`, `\x%x`}).Draw(t, "form"), b)
		}
		assert.Equal(t, []literal.Literal{{Text: string(want)}}, literal.Scan(`f("`+quoted+`");`))
	})
}

func FuzzScan(f *testing.F) {
	f.Add(`if (a == '\'' || !strcmp(b, "c\777\x") /* 0x1f */)`)
	f.Fuzz(func(t *testing.T, line string) {
		for _, constant := range literal.Scan(line) {
			assert.Less(t, len(constant.Text), len(line))
		}
	})
}
