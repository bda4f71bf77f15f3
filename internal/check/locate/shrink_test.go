package locate_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/check/locate"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/change"
)

func TestShrinkLeavesTheTriggerAndNearMisses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		padding := rapid.SliceOf(rapid.ByteRange('0', '9'))
		small, neighbours := locate.Shrink(slices.Concat(padding.Draw(t, "before"), []byte("sesame"), padding.Draw(t, "after")), func(input []byte) locate.Outcome {
			if bytes.Contains(input, []byte("sesame")) {
				return locate.Wholly
			}
			return locate.Harmless
		})
		assert.Equal(t, "sesame", string(small))
		assert.Len(t, neighbours, 4)
	})
}

func TestShrinkKeepsTheProofWhenTimeIsUp(t *testing.T) {
	small, _ := locate.Shrink([]byte("proof"), func([]byte) locate.Outcome { return locate.Untried })
	assert.Equal(t, "proof", string(small))
}

func TestApartNeedsAStretchThatTheOtherBuildHasNothingOf(t *testing.T) {
	lines := func(numbers ...int) (all []change.Line) {
		for _, number := range numbers {
			all = append(all, change.Line{File: "a.c", Number: number})
		}
		return all
	}
	stretches := locate.Apart(lines(1, 3, 6, 7, 10, 11, 12), lines(2, 4, 10))
	require.Len(t, stretches, 2)
	assert.Equal(t, locate.Stretch{First: lines(6)[0], Last: lines(7)[0], Above: lines(5), Below: lines(8, 9)}, stretches[0])
	texts := map[change.Line]string{lines(5)[0]: "#ifndef __clang__", lines(9)[0]: "# endif"}
	assert.True(t, stretches[0].IsConditional(texts))
	assert.False(t, stretches[1].IsConditional(texts))
	assert.True(t, locate.Apart(lines(1, 2), nil)[0].WholeFile)
}
