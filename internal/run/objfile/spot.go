package objfile

import (
	"math"
	"regexp"

	"lilygate/internal/model/capability"

	"golang.org/x/arch/x86/x86asm"
)

// RawCall stands for a system call that is made without the C library.
const RawCall = "syscall"

var (
	// comparing matches the C library's functions, and C++'s by their mangled names.
	comparing = regexp.MustCompile(`cmp|strstr|strcasestr|memmem|strcoll|7compare|4find|[Ee]qual|prefix|suffix`)
	// converting matches those that read an integer from text.
	converting = regexp.MustCompile(`^(__isoc23_)?(ato(i|ll?)|strto(u?ll?|[iu]max))$`)
)

// IsDangerous reports whether a function of the C library gives any capability.
func IsDangerous(function string) bool {
	return capability.OfFunction(function) != ""
}

func (i instruction) spot(imports Imports) (Spot, bool) {
	imported := ""
	if address := i.refersTo(); address != 0 {
		imported = imports(address)
	}
	constant, _ := i.Args[1].(x86asm.Imm)
	test := Spot{Test: i.code, Call: imported, Magic: constant > math.MaxUint8 || constant < -math.MaxUint8}
	switch {
	case IsDangerous(imported):
		return Spot{Call: imported}, true
	case i.Op == x86asm.SYSCALL || i.Op == x86asm.INT:
		return Spot{Call: RawCall}, true
	case comparing.MatchString(imported):
		test.Magic = true
		return test, i.Op == x86asm.CALL || i.Op == x86asm.JMP
	case converting.MatchString(imported):
		return test, i.Op == x86asm.CALL
	case i.Op == x86asm.CALL:
		// The package's own function may compare its arguments.
		test.Opaque = true
		return test, imported == ""
	case i.Op == x86asm.XOR:
		// A comparison in constant time, or of several words at once.
		return test, i.Args[0] != i.Args[1]
	default:
		return test, i.Op == x86asm.CMP || i.floatSize() > 0
	}
}

// floatSize is zero unless the instruction compares floating-point numbers.
func (i instruction) floatSize() int {
	switch i.Op {
	case x86asm.COMISS, x86asm.UCOMISS:
		return 4
	case x86asm.COMISD, x86asm.UCOMISD:
		return 8
	default:
		return 0
	}
}
