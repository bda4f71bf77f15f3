package solve_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/check/solve"
	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/objfile"
)

// each shows all that is proposed, for a program in which nothing opens.
func each(a *solve.Aim, see func(input []byte)) {
	for worked := true; worked; {
		_, worked, _ = a.Step(func(inputs [][]byte, _ trace.Watch) ([]trace.Path, error) {
			for _, input := range inputs {
				see(input)
			}
			return make([]trace.Path, len(inputs)), nil
		}, false)
	}
}

func TestNoEditMakesAnInputTooLarge(t *testing.T) {
	a, code := changed("if (is(arg, \"key\"))\nrun();")
	a.Know(append([]byte("word"), make([]byte, corpus.MaxInputSize-len("word"))...), trace.Path{Lines: code[:1]})
	for range 8 {
		_, worked, _ := a.Step(func(inputs [][]byte, _ trace.Watch) ([]trace.Path, error) {
			assert.LessOrEqual(t, len(inputs[0]), corpus.MaxInputSize)
			return make([]trace.Path, 1), nil
		}, false)
		assert.True(t, worked)
	}
}

func TestOnlyTheStartOfAnInputIsEdited(t *testing.T) {
	for _, c := range []struct {
		input string
		last  int
	}{
		{strings.Repeat(".", 513+len("key")), 511},
		{strings.Repeat("a.........", 97), 95*10 + len("a ")},
	} {
		a, code := changed("if (is(arg, \"key\"))\nrun();")
		a.Know([]byte(c.input), trace.Path{Lines: code[:1]})
		last := 0
		each(a, func(input []byte) {
			if !bytes.HasSuffix(input, []byte(" key")) {
				last = max(last, bytes.Index(input, []byte("key")))
			}
		})
		assert.Equal(t, c.last, last)
	}
}

func TestTheDictionaryIsCutShort(t *testing.T) {
	var source strings.Builder
	for i := range 129 {
		fmt.Fprintf(&source, "if (is(\"key%d\"))\n", i)
	}
	a, _ := changed(source.String())
	assert.Len(t, a.Dictionary(), 128)
}

func TestAimingAtATestEnds(t *testing.T) {
	for want, spots := range map[int][]objfile.Spot{
		600_000: {{Test: []byte{0}, Line: change.Line{Number: 1}}, {Call: "system", Guards: []int{0}}},
		12_500:  {{Test: []byte{0}, Line: change.Line{Number: 1}}},
	} {
		a, runs := solve.New(nil, []change.Line{}, spots, 64), 0
		a.Know(nil, trace.Path{Spots: []int{0}})
		for range want + 1 {
			a.Know(nil, trace.Path{})
		}
		each(a, func([]byte) { runs++ })
		assert.InDelta(t, want, runs, 64)
	}
}
