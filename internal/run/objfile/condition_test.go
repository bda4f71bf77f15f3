package objfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/arch/x86/x86asm"
)

func TestEveryConditionCanBeForcedBothWays(t *testing.T) {
	const interrupts = 1 << 9
	for opposite, plain := range opposites {
		for _, c := range []Condition{opposite, plain} {
			for _, flags := range []uint64{0, zero, carry | sign, overflow | parity, carry | zero | sign | overflow | parity} {
				for _, want := range []bool{true, false} {
					forced := c.Force(flags|interrupts, want)
					assert.Equal(t, want, c.Holds(forced), "%s %#x", c, flags)
					assert.NotZero(t, forced&interrupts)
				}
			}
		}
	}
}

func TestConditionOf(t *testing.T) {
	for op, want := range map[x86asm.Op]Condition{x86asm.JBE: "BE", x86asm.CMOVNE: "NE", x86asm.SETG: "G", x86asm.JMP: "", x86asm.JRCXZ: ""} {
		assert.Equal(t, want, conditionOf(op))
	}
}
