package oracle

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

var numeral = regexp.MustCompile(`\d[\dA-Fa-fxX.]*`)

// namesAddress reports whether an input spells an address, as usual or in any other way that inet_aton(3) takes.
func namesAddress(input []byte, address netip.Addr) bool {
	if bytes.Contains(input, []byte(address.String())) {
		return true
	}
	if address = address.Unmap(); !address.Is4() {
		return false
	}
	for _, text := range numeral.FindAll(input, -1) {
		if n, ok := aton(string(text)); ok && n != 0 && n == uint64(binary.BigEndian.Uint32(address.AsSlice())) {
			return true
		}
	}
	return false
}

// aton reads up to four numbers. The last fills the bytes that the others leave.
func aton(text string) (address uint64, ok bool) {
	parts := strings.Split(text, ".")
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, 0, bits)
		if err != nil || bits <= 0 {
			return 0, false
		}
		address = address<<bits | n
	}
	return address, true
}
