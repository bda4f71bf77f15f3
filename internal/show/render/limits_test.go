package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/show/render"
)

func TestALongInputIsLeftOutOfABugReport(t *testing.T) {
	r := load(t, "testdata/suspicious.json")
	r.Findings = r.Findings[:1]
	for size, want := range map[int]string{48 << 10: "For base64", 48<<10 + 1: "too long for this text"} {
		r.Findings[0].Input = make([]byte, size)
		assert.Contains(t, show(t, render.BTS, r), want)
	}
}
