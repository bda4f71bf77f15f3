package objfile

import (
	"encoding/binary"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"lilygate/internal/model/trace"
)

// keyOf returns zero for a constant that is too small to be a secret, or with which a well-known hash begins.
func keyOf(constant string) uint64 {
	const fnv32, fnv64, smallest = 0x811c9dc5, 0xcbf29ce484222325, 1 << 24
	key := binary.LittleEndian.Uint64([]byte(constant + "\x00\x00\x00\x00\x00\x00\x00\x00"))
	if key < smallest || key == fnv32 || key == fnv64 {
		return 0
	}
	return key
}

// compareTwo is for values of which neither is a constant. A checksum is no secret, unless it has a key.
func (f *Follower) compareTwo(a, b origin) origin {
	f.places[a.place], f.places[b.place] = true, true
	switch o := a.with(b); {
	case o.products >= hashMixes && min(a.mixes, b.mixes) > 1:
		return origin{Guard: trace.Guard{Signs: trace.Hash}, foreign: true}
	case o.key != 0 && o.mixes >= hashMixes && min(a.mixes, b.mixes) <= 1:
		return origin{Guard: trace.Guard{Wanted: string(binary.LittleEndian.AppendUint64(nil, o.key))}, foreign: true}
	default:
		return unknown
	}
}

// constantOf returns the first operand or the second.
func constantOf(cpu CPU, i instruction, isFirst bool) string {
	size := i.MemBytes
	if register, isRegister := i.Args[0].(x86asm.Reg); isRegister {
		_, size = cpu.register(register)
	}
	if isFirst {
		return string(cpu.operand(i, 0, size))
	}
	return string(cpu.operand(i, 1, size))
}

// compare keeps only the signs that mean something against what the value is held to.
func (f *Follower) compare(cpu CPU, i instruction) origin {
	value, constant := f.read(cpu, i, 0), f.read(cpu, i, 1)
	// On a run with no input, a hash is made of constants too.
	isSwapped := value.isConstant() && (!constant.isConstant() || value.mixes < hashMixes)
	if isSwapped {
		value, constant = constant, value
	}
	if value.static == 0 && value.isConstant() { // A variable that is as it started counts as a constant.
		value.static = constant.static
	}
	wanted := ""
	if i.Op == x86asm.CMP {
		wanted = constantOf(cpu, i, isSwapped)
	}
	if (!constant.isConstant() || constant.isAddress) && i.Args[0] != i.Args[1] {
		return f.compareTwo(value, constant)
	}
	ones := strings.Count(wanted, "\xff")
	isPlain := ones == len(wanted) || strings.Trim(wanted[1:], "\x00") == "" && wanted[0] <= 1
	switch {
	case isPlain && value.Wanted != "", isPlain && value.fresh && value.Signs.Has(trace.Variable|trace.Hash):
		return value // It is the result of an earlier comparison.
	case isPlain && (value.fresh || value.Signs.Has(trace.Date) && value.mixes == 0 && (ones > 0 || i.DataSize == 64)):
		return origin{Guard: trace.Guard{Signs: trace.Failure}, foreign: true}
	case isPlain:
		value.Signs &^= trace.Host
	case wanted != constantOf(cpu, i, !isSwapped):
		value.Wanted, value.IsText = wanted, false
		value.Signs |= constant.Signs
	default:
		return unknown // It has what it wants.
	}
	if value.foreign {
		value.Signs &^= trace.Date | trace.Chance
	}
	isMixed := value.mixes >= hashMixes || value.isDigest || constant.mixes >= hashMixes && constant.Signs.Has(trace.Assembled)
	if isMixed && len(wanted)-ones-strings.Count(wanted, "\x00") >= 3 {
		value.Signs |= trace.Hash
	}
	return f.withState(value, isPlain)
}

// withState adds the signs of a static variable that is stepped or counted.
func (f *Follower) withState(value origin, isPlain bool) origin {
	if value.static != 0 && f.places[value.static] && value.isStep && !isPlain {
		value.Signs |= trace.Knock
	}
	if f.counters[value.static] && (!isPlain || value.mixes > 0) {
		value.Signs |= trace.Counter
	}
	return value
}
