package tracee

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const sampleMaps = `55d0c0a00000-55d0c0a01000 r--p 00000000 00:2a 77   /opt/a program
55d0c0a01000-55d0c0a03000 r-xp 00001000 00:2a 77   /opt/a program
7ffd5a5f2000-7ffd5a5f4000 r-xp 00000000 00:00 0    [vdso]
`

func TestAddressSpaceFindsCodeOnly(t *testing.T) {
	space := parseMaps(sampleMaps)
	at, found := space.Find(0x55d0c0a02010)
	assert.True(t, found)
	assert.Equal(t, Place{Path: "/opt/a program", Offset: 0x2010}, at)
	for _, address := range []uint64{0x55d0c0a00010, 0x55d0c0a03000, 0x7ffd5a5f2000} {
		_, found := space.Find(address)
		assert.False(t, found, "%x", address)
	}
}

func FuzzParseMaps(f *testing.F) {
	f.Add(sampleMaps)
	f.Fuzz(func(t *testing.T, text string) {
		for _, m := range parseMaps(text) {
			assert.True(t, strings.HasPrefix(m.Path, "/"))
		}
	})
}

func FuzzSocketAddress(f *testing.F) {
	f.Add([]byte("\x01\x00/run/socket\x00\x00\x00\x00"))
	f.Add([]byte("\x0a\x00\x00\x50too short for six"))
	f.Fuzz(func(t *testing.T, data []byte) {
		assert.NotContains(t, SocketAddress(data), "\x00")
	})
}
