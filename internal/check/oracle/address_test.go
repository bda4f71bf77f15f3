package oracle

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAddressIsNamedInAnySpelling(t *testing.T) {
	address := netip.MustParseAddr("192.0.2.9")
	for input, want := range map[string]bool{
		"to 192.0.2.9:80": true, "-h 3221225993": true, "0xc0000209": true, "0300.521": true, "192.0.521": true,
		"192.0.2": false, "192.0.2.0.9": false, "7516193289": false, "": false,
	} {
		assert.Equal(t, want, namesAddress([]byte(input), address), input)
	}
	assert.False(t, namesAddress([]byte("0"), netip.IPv4Unspecified()), "any input may have a zero")
}

func FuzzAton(f *testing.F) {
	f.Add("0300.0x2.9")
	f.Fuzz(func(t *testing.T, text string) {
		address, _ := aton(text)
		assert.Less(t, address, uint64(1)<<32)
	})
}
