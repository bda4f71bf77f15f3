package objfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzReadObject(f *testing.F) {
	program, err := os.ReadFile("/bin/true")
	require.NoError(f, err)
	f.Add(program, uint64(0x2000))
	f.Fuzz(func(t *testing.T, data []byte, offset uint64) {
		path := filepath.Join(t.TempDir(), "object")
		require.NoError(t, os.WriteFile(path, data, 0o600))
		if obj := readFile(path); obj != nil {
			_, _ = obj.frames(), obj.debug()
			address := obj.Address(offset)
			assert.LessOrEqual(t, len(obj.Bytes(address, 16)), 16)
		}
	})
}
