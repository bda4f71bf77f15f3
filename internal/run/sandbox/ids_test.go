package sandbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFindRange(t *testing.T) {
	for table, want := range map[string]uint32{
		"lilygate:100000:65536\n":                          100000,
		"other:100000:65536\r\n\r\n998:165536:65536\r\n":   165536,
		"lilygate:100000:1000\nlilygate:200000:70000":      200000,
		"lilygate:0:65536\n":                               0,
		"lilygate:4294967000:65536\n":                      0,
		"# lilygate:100000:65536\nlilygate:many:65536:x\n": 0,
	} {
		start, found := findRange(table, "lilygate", "998")
		assert.Equal(t, want, start, "%q", table)
		assert.Equal(t, want != 0, found, "%q", table)
	}
}

func FuzzFindRange(f *testing.F) {
	f.Add("lilygate:100000:65536\n998:0:65536")
	f.Fuzz(func(t *testing.T, table string) {
		if start, found := findRange(table, "lilygate", "998"); found {
			assert.NotZero(t, start, "the host's root is never mapped")
			assert.Greater(t, start+idCount, start)
		}
	})
}
