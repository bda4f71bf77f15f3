package control

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/debian/source"
)

func FuzzFromReprepro(f *testing.F) {
	f.Add("add sid dsc main source zlib 1.3-1 -- pool/zlib.dsc")
	f.Add("remove sid deb main amd64 zlib1g 1.3-1")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.Contains(line, "accepted") {
			return // It would read a file.
		}
		if upload, err := FromReprepro(strings.Fields(line)); err == nil && upload != (Upload{}) {
			assert.NoError(t, source.CheckName(upload.Source))
		}
	})
}
