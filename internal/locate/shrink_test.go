package locate_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/change"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/locate"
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
	assert.Equal(t, [][]change.Line{lines(20, 21, 22, 24), lines(5, 6, 7)}, locate.Apart(lines(1, 2, 4, 5, 6, 7, 20, 21, 22, 24, 90), lines(4)))
	assert.Empty(t, locate.Apart(lines(1, 2, 4, 5), lines(3)))
}
