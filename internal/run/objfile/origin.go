package objfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"lilygate/internal/model/trace"
)

// origin is where a value has come from. The zero value is a constant's.
type origin struct {
	trace.Guard
	// foreign says that it depends on what the function was given, or on the program's state.
	foreign bool
	// isAddress says that a constant is only where something lies.
	isAddress bool
	// fresh says that it is a call's result, as that left it.
	fresh bool
	// mixes counts the steps of a hash that it has been through.
	mixes uint8
	// scrambledAt is the address of the last such step, and isDigest says that a loop would have repeated it.
	scrambledAt uint64
	isDigest    bool
	// products counts the multiplications by what is no constant. A hash has none, and a signature many.
	products uint8
	// key is the odd constant that it was first mixed with.
	key uint64
	// isSum says that something was added to it or taken from it, and isStep that that was a constant.
	isSum, isStep bool
	// place is the static variable that picked it from a table of constants, or zero.
	place uint64
	// static is the address of the variable that it was read from, if it has only been added to since.
	static uint64
}

const (
	// sources are the signs that a pointer passes on to what it points to.
	sources = trace.Date | trace.Host | trace.Variable
	// hashMixes is more than it takes to put a number together from its bytes.
	hashMixes = 6
)

var adding = []x86asm.Op{x86asm.ADD, x86asm.SUB, x86asm.INC, x86asm.DEC, x86asm.LEA, x86asm.PADDD, x86asm.PADDQ}

var unknown = origin{foreign: true}

func (o origin) isConstant() bool {
	return !o.foreign && o.Signs&^trace.Assembled == 0
}

// with joins two. Comparisons that are joined want both their constants.
func (o origin) with(other origin) origin {
	o.Guard, o.mixes, o.static = o.And(other.Guard), max(o.mixes, other.mixes), max(o.static, other.static)
	o.products, o.key = max(o.products, other.products), cmp.Or(o.key, other.key)
	o.scrambledAt, o.isDigest = max(o.scrambledAt, other.scrambledAt), o.isDigest || other.isDigest
	o.isSum, o.isStep = o.isSum || other.isSum, o.isStep || other.isStep
	o.foreign, o.isAddress, o.fresh = o.foreign || other.foreign, o.isAddress || other.isAddress, false
	return o
}

// Follower learns where the values of a function come from, as it is run one instruction at a time.
type Follower struct {
	// registers holds the general ones in the order of their encoding, and then the vector ones.
	registers [32]origin
	flags     origin
	memory    map[uint64]origin
	// counters holds the static variables that were added to, and steppers those to which a constant was.
	counters, steppers map[uint64]bool
	// places holds those that picked a constant which something was compared with.
	places map[uint64]bool
	// decided holds, for each call that is under way, what its branches have gone by.
	decided []origin

	file *File
	// bias is what is added to an address of the file's, where that is loaded.
	bias uint64
}

// The numbers of some general registers.
const (
	rax, rcx, rdx, rsp, rsi, rdi = 0, 1, 2, 4, 6, 7
)

// NewFollower starts at a function's entry.
func NewFollower(file *File, bias uint64) *Follower {
	f := &Follower{
		memory: map[uint64]origin{}, counters: map[uint64]bool{}, steppers: map[uint64]bool{}, places: map[uint64]bool{},
		decided: []origin{{}}, file: file, bias: bias,
	}
	for n := range f.registers {
		f.registers[n] = unknown
	}
	return f
}

// Guard returns what the branch that is about to run, on a condition, goes by.
func (f *Follower) Guard(cpu CPU, c Condition) trace.Guard {
	o := f.tested(c)
	if o.static != 0 && !f.steppers[o.static] {
		// A count that starts anew is stored only after the test. The bound of a table is tested alike, but is not set back.
		stores := f.storesAfter(cpu.PC, o.static)
		f.steppers[o.static] = slices.Contains(stores, stepped) && (f.flags.Wanted == "" || slices.Contains(stores, setBack))
	}
	if o.foreign && o.static != 0 {
		o.Static = o.static - f.bias
	}
	if f.steppers[o.static] && !o.Signs.Has(trace.Counter) && o.mixes == 0 {
		// It may have been stored only since it was compared, or may count down from where it starts.
		const size = 4
		start, _, _ := f.file.initial(o.static-f.bias, size)
		if f.flags.Wanted != "" {
			o.Signs, o.Wanted = o.Signs|trace.Counter, f.flags.Wanted
		} else if len(start) == size && int32(binary.LittleEndian.Uint32(start)) > 0 && !f.file.symbols().relocated[o.static-f.bias] {
			o.Signs, o.Wanted = trace.Counter, string(start)
		}
	}
	return o.Guard
}

// tested keeps of a bound only what can be told by one.
func (f *Follower) tested(c Condition) origin {
	o := f.flags
	if !c.IsEquality() && !o.IsText {
		o.Signs, o.IsBound = o.Signs&^(trace.Hash|trace.Host|trace.Assembled), true
		if !o.Signs.Has(trace.Date | trace.Counter) {
			o.Wanted = ""
		}
	}
	return o
}

// Step takes in the instruction that is about to run, unless that is a call. It reports whether it leaves the first function.
func (f *Follower) Step(cpu CPU) (leaves bool) {
	i := f.file.instructionAt(cpu.PC-f.bias, cpu.PC)
	name, condition, depth := i.Op.String(), conditionOf(i.Op), len(f.decided)-1
	switch {
	case i.Op == x86asm.RET:
		if f.registers[rax].isConstant() { // Then it says which way the branches went.
			f.registers[rax] = f.decided[depth]
		}
		f.decided = f.decided[:max(depth, 1)]
		return depth == 0
	case i.Op == x86asm.CALL:
		f.decided = append(f.decided, origin{})
	case condition != "" && name[0] == 'J':
		f.decided[depth] = f.decided[depth].with(f.tested(condition))
		f.endRound(i)
	case i.Op == x86asm.JMP:
		f.endRound(i)
	case strings.HasPrefix(name, "SET"):
		f.write(cpu, i, f.tested(condition))
	case condition != "":
		f.write(cpu, i, f.tested(condition).with(f.read(cpu, i, 0)).with(f.read(cpu, i, 1)))
	case i.Op == x86asm.CMP, i.Op == x86asm.TEST, i.floatSize() > 0:
		f.flags = f.compare(cpu, i)
	case i.Op == x86asm.PUSH:
		f.mark(cpu.Registers[rsp]-8, 8, f.read(cpu, i, 0))
	case i.Op == x86asm.POP:
		f.write(cpu, i, f.load(cpu, cpu.Registers[rsp], 8))
	case i.Op == x86asm.CDQ, i.Op == x86asm.CQO:
		f.registers[rdx] = f.registers[rax]
	case i.Op == x86asm.RDTSC, i.Op == x86asm.RDRAND:
		f.registers[rax] = origin{Guard: trace.Guard{Signs: trace.Chance}}
	case i.Op == x86asm.SYSCALL:
		f.registers[rax] = origin{foreign: true, fresh: true}
	case strings.HasPrefix(name, "MOV"), strings.HasPrefix(name, "CVT"):
		f.write(cpu, i, f.read(cpu, i, 1))
	case i.Op != x86asm.NOP && i.Args[0] != nil:
		f.compute(cpu, i)
	}
	return false
}

func (f *Follower) compute(cpu CPU, i instruction) {
	a, b := f.read(cpu, i, 0), f.read(cpu, i, 1)
	isWide := i.Args[1] == nil && slices.Contains([]x86asm.Op{x86asm.MUL, x86asm.IMUL, x86asm.DIV, x86asm.IDIV}, i.Op)
	switch {
	case isWide:
		b = f.registers[rax]
	case i.Op == x86asm.LEA, i.Op == x86asm.IMUL && i.Args[2] != nil:
		a = origin{}
	}
	o := a.with(b)
	switch i.Op {
	case x86asm.XOR, x86asm.PXOR, x86asm.XORPS, x86asm.SUB:
		o = f.difference(cpu, i, a, b)
	case x86asm.IMUL, x86asm.MUL:
		o = o.mixedBy(i)
		if a.foreign && b.foreign {
			o.products = min(o.products+1, hashMixes)
		}
	case x86asm.ROL, x86asm.ROR, x86asm.SHL, x86asm.DIV, x86asm.IDIV:
		o = o.mixedBy(i)
	case x86asm.SHR, x86asm.SAR:
		// That is how a count is held against a power of two.
		if shift, isConstant := i.Args[1].(x86asm.Imm); isConstant && f.counters[o.static] && o.mixes == 0 {
			o.Signs, o.Wanted = o.Signs|trace.Counter, string(binary.LittleEndian.AppendUint64(nil, 1<<(shift&63)))
		}
	case x86asm.ADD, x86asm.PADDB, x86asm.NOT:
		if _, inMemory := i.Args[1].(x86asm.Mem); o.isConstant() && (inMemory || i.DataSize == 8) {
			o.Signs |= trace.Assembled
		}
	}
	if slices.Contains(adding, i.Op) {
		address, _ := i.Args[1].(x86asm.Mem)
		o.isSum, o.isStep = true, i.Op == x86asm.LEA && address.Index == 0 || i.Op != x86asm.LEA && b.isConstant() && b.static == 0
	}
	if (i.Op == x86asm.XOR || i.Op == x86asm.ADD) && o.key == 0 && a.isConstant() != b.isConstant() && !o.isAddress && o.mixes < hashMixes {
		o.key = keyOf(constantOf(cpu, i, a.isConstant()))
	}
	if isWide {
		f.registers[rax], f.registers[rdx] = o, o
	} else {
		f.write(cpu, i, o)
	}
	if i.Op != x86asm.LEA && !strings.HasPrefix(i.Op.String(), "P") {
		f.flags = o
	}
}

// difference is for XOR and SUB, which clear, unmask, mix and compare.
func (f *Follower) difference(cpu CPU, i instruction, a, b origin) origin {
	o := a.with(b)
	switch {
	case i.Args[0] == i.Args[1]:
		return origin{}
	case o.isConstant():
		o.Signs |= trace.Assembled
	case i.Op == x86asm.SUB && a.Signs.Has(trace.Date) && b.Signs.Has(trace.Date):
		return unknown // That is how long something took.
	case i.Op == x86asm.XOR && a.isConstant() != b.isConstant():
		// A byte is often widened first.
		wanted := constantOf(cpu, i, a.isConstant())
		o.Wanted += wanted[:max(len(strings.TrimRight(wanted, "\x00")), min(len(wanted), 1))]
	}
	if i.Op != x86asm.SUB {
		o.mixes = min(o.mixes+1, hashMixes)
	}
	return o
}

// slot returns the index of a register, or -1.
func slot(r x86asm.Reg) int {
	var numbered CPU
	for n := range numbered.Registers {
		numbered.Registers[n] = uint64(n) * 0x101 // AH is the second byte.
	}
	numbered.Vector = func(number int) uint64 { return uint64(len(numbered.Registers) + number) }
	if value, size := numbered.register(r); size > 0 {
		return int(uint8(value))
	}
	return -1
}

func (f *Follower) register(r x86asm.Reg) origin {
	switch n := slot(r); {
	case n == rsp, r == x86asm.RIP:
		return origin{isAddress: true}
	case n < 0:
		return origin{}
	default:
		return f.registers[n]
	}
}

func (f *Follower) read(cpu CPU, i instruction, n int) origin {
	switch arg := i.Args[n].(type) {
	case x86asm.Reg:
		return f.register(arg)
	case x86asm.Mem:
		base, index := f.register(arg.Base), f.register(arg.Index)
		if i.Op == x86asm.LEA {
			return base.with(index)
		}
		o := f.load(cpu, cpu.address(i, arg), i.MemBytes)
		switch {
		case o.isConstant():
			index.isAddress = false
			o = o.with(index) // A table, as of a CRC.
			if index.foreign {
				o.place, o.static = index.static, 0
			}
			return o
		case base.Signs.Has(sources) && o.Signs == 0:
			o = origin{Guard: trace.Guard{Signs: base.Signs & sources, Variable: base.Variable}}
		}
		if o.Wanted == "" {
			o.At = cpu.address(i, arg)
		}
		return o
	default:
		return origin{}
	}
}

func (f *Follower) load(cpu CPU, address uint64, size int) origin {
	if o, written := f.memory[address]; written {
		return o
	}
	initial, isWritable, isStatic := f.file.initial(address-f.bias, size)
	isSet := bytes.Count(initial, []byte{0}) < len(initial)
	switch {
	case !isStatic:
		return unknown
	case !isWritable || isSet && bytes.Equal(initial, cpu.Memory(address, size)):
		return origin{static: address}
	default:
		return origin{foreign: true, static: address}
	}
}

func (f *Follower) write(cpu CPU, i instruction, o origin) {
	switch arg := i.Args[0].(type) {
	case x86asm.Reg:
		if n := slot(arg); n >= 0 {
			f.registers[n] = o
		}
	case x86asm.Mem:
		address := cpu.address(i, arg)
		if o.static == address && address != 0 && o.isSum { // A forced run gets past a null pointer.
			f.counters[address], f.steppers[address], o.foreign = true, o.isStep, true
		}
		f.mark(address, i.MemBytes, o)
	}
}

func (f *Follower) mark(address uint64, size int, o origin) {
	for n := range uint64(size) {
		f.memory[address+n] = o
	}
}
