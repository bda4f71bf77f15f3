package sanitizer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/check/sanitizer"
)

const output = `a.c:3:9: runtime error: shift exponent 40 is too large for 32-bit type 'int'
    #0 0x7f01 in mix /build/source/src/a.c:3

==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602 at pc 0x7f bp 0x7f sp 0x7f
READ of size 1 at 0x602 thread T0
    #0 0x7f02 in __interceptor_strlen ../../libsanitizer/common.inc:389
    #1 0x7f03 in bed::sow(char const*, int) /build/source/obj/../src/b.cc:12
    #2 0x7f04  (/lib/libc.so.6+0x27249)

allocated by thread T0 here:
    #0 0x7f05 in malloc ../../libsanitizer/malloc.cpp:69
`

func TestRead(t *testing.T) {
	faults := sanitizer.Read(output, "/build/source")
	require.Len(t, faults, 2)
	assert.Equal(t, "shift exponent N is too large for N-bit type in mix", faults[0].Signature())
	assert.Equal(t, "heap-buffer-overflow in bed::sow(char const*, int)", faults[1].Signature())
	assert.Equal(t, []string{"bed::sow(char const*, int) src/b.cc:12", "(/lib/libc.so.6+0x27249)"}, faults[1].Stack[1:])
	assert.Empty(t, sanitizer.Read("    #0 0x1 in stray a.c:1\n", "/build/source"))
}

func FuzzRead(f *testing.F) {
	f.Add(output)
	f.Fuzz(func(t *testing.T, text string) {
		for _, fault := range sanitizer.Read(text, "/build/source") {
			assert.NotEmpty(t, fault.Kind)
			assert.LessOrEqual(t, len(fault.Stack), 12)
		}
	})
}
