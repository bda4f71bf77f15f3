package sandbox

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachResultIsLimitedByItself(t *testing.T) {
	w := newWire(&bytes.Buffer{})
	w.limit = 2 << 20
	pass := func(size int) (header, []byte) {
		var got []byte
		require.NoError(t, w.send(header{}, make([]byte, size)))
		head, err := w.receive(&got)
		require.NoError(t, err)
		return head, got
	}
	for range 3 {
		head, got := pass(1 << 20)
		assert.Zero(t, head)
		assert.Len(t, got, 1<<20)
	}
	head, _ := pass(3 << 20)
	assert.ErrorContains(t, head.Breach, "a result of more than 2 MiB")
}
