package locate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/check/locate"
)

// In each text, a line that begins with g is code in one build, with c in the other, and with b in both.
func TestApart(t *testing.T) {
	for text, want := range map[string][]locate.Stretch{
		"g,g,b,g":                         nil,
		"#if A,b,#endif,g,g,#if B,#endif": nil,
		"#if A,g,c,#endif":                nil,
		"b,#if A,g,g,#endif,b":            {{First: 3, Last: 4}},
		"# if A,g,#else,c,#endif":         {{First: 2, Last: 2}},
		"#if A,c,#elif B,g":               {{First: 4, Last: 4}},
		"#if A,b,#if B,g,#endif,#endif":   {{First: 4, Last: 4}},
		"#if A,g,#if B,g,#endif,#endif":   {{First: 2, Last: 4}},
		"#endif,g":                        nil,
	} {
		var own, other []int
		lines := strings.Split(text, ",")
		for i, line := range lines {
			if line == "g" || line == "b" {
				own = append(own, i+1)
			}
			if line == "c" || line == "b" {
				other = append(other, i+1)
			}
		}
		assert.Equal(t, want, locate.Apart(lines, own, other), text)
	}
}
