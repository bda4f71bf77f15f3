package corpus

import (
	"archive/zip"
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzReadZip(f *testing.F) {
	var sample bytes.Buffer
	require.NoError(f, Corpus{Entries: []Entry{{Input: []byte("one")}, {}}}.WriteZip(&sample))
	f.Add(sample.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		inputs, _, _ := read(archive)
		for _, input := range inputs {
			assert.True(t, len(input) > 0 && len(input) <= MaxInputSize)
		}
	})
}
