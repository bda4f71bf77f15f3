package objfile

import (
	"strings"
	"sync"

	"golang.org/x/arch/x86/x86asm"
)

// Condition is what a conditional instruction asks of the flags, by the end of its name: E for JE, CMOVE and SETE.
type Condition string

// The bits of RFLAGS.
const (
	carry    = 1 << 0
	parity   = 1 << 2
	zero     = 1 << 6
	sign     = 1 << 7
	overflow = 1 << 11
)

// opposites holds the conditions that are met when another is not.
var opposites = map[Condition]Condition{"NE": "E", "AE": "B", "A": "BE", "GE": "L", "G": "LE", "NS": "S", "NO": "O", "NP": "P"}

var conditions = sync.OnceValue(func() map[x86asm.Op]Condition {
	all := map[x86asm.Op]Condition{}
	// The instructions are numbered in the order of their names.
	for op := x86asm.CMOVA; op <= x86asm.SETS; op++ {
		all[op] = conditionIn(op.String())
	}
	return all
})

// conditionOf is empty for an instruction that has none.
func conditionOf(op x86asm.Op) Condition {
	return conditions()[op]
}

func conditionIn(name string) Condition {
	for _, prefix := range []string{"J", "CMOV", "SET"} {
		rest, found := strings.CutPrefix(name, prefix)
		for opposite, plain := range opposites {
			if c := Condition(rest); found && (c == opposite || c == plain) {
				return c
			}
		}
	}
	return ""
}

// IsEquality reports whether it asks if two values are the same.
func (c Condition) IsEquality() bool {
	return c == "E" || c == "NE"
}

// Holds reports whether the flags meet it.
func (c Condition) Holds(flags uint64) bool {
	less := (flags&sign != 0) != (flags&overflow != 0)
	if plain, negated := opposites[c]; negated {
		return !plain.Holds(flags)
	}
	return map[Condition]bool{
		"E": flags&zero != 0, "B": flags&carry != 0, "BE": flags&(carry|zero) != 0, "L": less, "LE": less || flags&zero != 0,
		"S": flags&sign != 0, "O": flags&overflow != 0, "P": flags&parity != 0,
	}[c]
}

// Force returns flags under which it holds, or does not. It prefers those of two equal values, since several
// branches may go by one comparison.
func (c Condition) Force(flags uint64, holds bool) uint64 {
	rest := flags &^ (carry | parity | zero | sign | overflow)
	for _, candidate := range []uint64{flags, rest | zero | parity, rest, rest | carry | sign, rest | overflow | parity} {
		if c.Holds(candidate) == holds {
			return candidate
		}
	}
	return flags
}
