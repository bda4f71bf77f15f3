package locate_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/check/locate"
	_ "lilygate/internal/fixture/seeded"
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
