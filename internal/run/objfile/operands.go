package objfile

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"lilygate/internal/model/trace"

	"golang.org/x/arch/x86/x86asm"
)

// maxString is how much of a string is read.
const maxString = 64

// CPU is a thread that is about to execute an instruction.
type CPU struct {
	PC, Flags uint64
	// Registers are in the order of their encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8...
	Registers [16]uint64
	// Memory returns as much as it can read, and Vector the low half of an xmm register.
	Memory func(address uint64, size int) []byte
	Vector func(number int) uint64
}

// Operands returns what a test is about to compare.
func (s Spot) Operands(cpu CPU) []trace.Comparison {
	i := decodeOne(s.Test, cpu.PC)
	if i.Op == x86asm.CALL && s.Key != "" {
		return []trace.Comparison{{Kind: trace.String, A: cpu.numeral(len(s.Key)), B: s.Key}}
	}
	if i.Op == x86asm.CALL || i.Op == x86asm.JMP {
		return cpu.arguments(s.Call)
	}
	kind, size := trace.Integer, i.MemBytes
	if register, isRegister := i.Args[0].(x86asm.Reg); isRegister {
		_, size = cpu.register(register)
	}
	if i.floatSize() > 0 {
		kind, size = trace.Float, i.floatSize()
	}
	a, b := cpu.operand(i, 0, size), cpu.operand(i, 1, size)
	if size == 0 || len(a) != size || len(b) != size {
		return nil
	}
	own := trace.Comparison{Kind: kind, A: string(a), B: string(b)}
	if s.Key == "" {
		return []trace.Comparison{own}
	}
	return []trace.Comparison{{Kind: trace.String, A: string(cpu.operand(i, 0, len(s.Key))), B: s.Key}, own}
}

func (cpu CPU) operand(i instruction, n, size int) []byte {
	var value uint64
	switch arg := i.Args[n].(type) {
	case x86asm.Imm:
		value = uint64(arg)
	case x86asm.Reg:
		value, _ = cpu.register(arg)
	case x86asm.Mem:
		if arg.Segment == x86asm.FS || arg.Segment == x86asm.GS {
			return nil
		}
		return cpu.Memory(cpu.address(i, arg), size)
	}
	return binary.LittleEndian.AppendUint64(nil, value)[:min(size, 8)]
}

func (cpu CPU) address(i instruction, arg x86asm.Mem) uint64 {
	base, _ := cpu.register(arg.Base)
	index, _ := cpu.register(arg.Index)
	if arg.Base == x86asm.RIP {
		base = i.end()
	}
	return base + index*uint64(arg.Scale) + uint64(int32(arg.Disp))
}

// Mend changes the registers so that an instruction which has faulted uses some spare memory. If that cannot be, or has
// been tried, it makes them pass the instruction over.
func (f *File) Mend(cpu *CPU, bias, spare uint64) {
	i := f.instructionAt(cpu.PC-bias, cpu.PC)
	for _, arg := range i.Args {
		memory, _ := arg.(x86asm.Mem)
		base, index := slot(memory.Base), slot(memory.Index)
		if base < 0 || base == rsp || base >= len(cpu.Registers) || cpu.Registers[base] == spare {
			continue
		}
		if index >= 0 && index < len(cpu.Registers) {
			cpu.Registers[index] = 0
		}
		cpu.Registers[base] = spare
		return
	}
	cpu.PC = i.end()
}

// Equate makes two registers agree that the instruction at an address has compared, and that a branch is made to take
// for equal. The smaller stays, since a length that is wrong soon ends a run.
func (f *File) Equate(cpu *CPU, address uint64) {
	i := f.instructionAt(address, address)
	a, _ := i.Args[0].(x86asm.Reg)
	b, _ := i.Args[1].(x86asm.Reg)
	first, size := cpu.register(a)
	second, otherSize := cpu.register(b)
	const int32Size = 4
	if i.Op == x86asm.CMP && size == otherSize && size >= int32Size {
		mask := ^uint64(0) >> (64 - 8*size)
		cpu.Registers[slot(a)] = min(first&mask, second&mask)
		cpu.Registers[slot(b)] = cpu.Registers[slot(a)]
	}
}

func (cpu CPU) register(r x86asm.Reg) (value uint64, size int) {
	switch {
	case x86asm.AL <= r && r <= x86asm.BL:
		return cpu.Registers[r-x86asm.AL], 1
	case x86asm.AH <= r && r <= x86asm.BH:
		return cpu.Registers[r-x86asm.AH] >> 8, 1
	case x86asm.SPB <= r && r <= x86asm.R15B:
		return cpu.Registers[4+r-x86asm.SPB], 1
	case x86asm.AX <= r && r <= x86asm.R15W:
		return cpu.Registers[r-x86asm.AX], 2
	case x86asm.EAX <= r && r <= x86asm.R15L:
		return cpu.Registers[r-x86asm.EAX], 4
	case x86asm.RAX <= r && r <= x86asm.R15:
		return cpu.Registers[r-x86asm.RAX], 8
	case x86asm.X0 <= r && r <= x86asm.X15:
		return cpu.Vector(int(r - x86asm.X0)), 8
	default:
		return 0, 0
	}
}

// arguments reads the strings that a function is given. One of the package's own has no name.
func (cpu CPU) arguments(function string) (all []trace.Comparison) {
	rdi, rsi, rdx, rcx := cpu.Registers[rdi], cpu.Registers[rsi], cpu.Registers[rdx], cpu.Registers[rcx]
	sized := func(address, size uint64) string { return string(cpu.Memory(address, int(min(size, maxString)))) }
	terminated := func(address, size uint64) string {
		text, _, _ := strings.Cut(sized(address, size), "\x00")
		return text
	}
	var a, b string
	switch function {
	case "memcmp", "bcmp":
		a, b = sized(rdi, rdx), sized(rsi, rdx)
	case "strncmp", "strncasecmp":
		a, b = terminated(rdi, rdx), terminated(rsi, rdx)
	case "strcmp", "strcasecmp", "strcoll", "strstr", "strcasestr":
		a, b = terminated(rdi, maxString), terminated(rsi, maxString)
	case "memmem":
		a, b = sized(rdi, rsi), sized(rdx, rcx)
	default:
		return guess(cpu.text(rdi), cpu.text(rsi), cpu.text(rdx), cpu.text(rcx))
	}
	if strings.Contains(function, "case") && strings.EqualFold(a, b) {
		a = b
	}
	// Binary data soon has a zero, and what follows that still shows where in the input it lies.
	switch size := uint64(max(len(a), len(b))); {
	case !strings.HasPrefix(function, "str") || size < minKey:
	case len(a) < minKey-1:
		all = append(all, trace.Comparison{Kind: trace.String, A: sized(rdi, size), B: b})
	case len(b) < minKey-1:
		all = append(all, trace.Comparison{Kind: trace.String, A: a, B: sized(rsi, size)})
	}
	return append(all, trace.Comparison{Kind: trace.String, A: a, B: b})
}

// numeral returns some bytes of a function's first argument, and the next if it is a digit.
func (cpu CPU) numeral(size int) string {
	data := cpu.Memory(cpu.Registers[rdi], size+1)
	if len(data) > size && (data[size] < '0' || data[size] > '9') {
		data = data[:size]
	}
	return string(data)
}

// text returns what a register points to if that looks like text, directly or as in a C++ string.
func (cpu CPU) text(address uint64) string {
	data := cpu.Memory(address, maxString)
	for range 2 {
		word, _, _ := bytes.Cut(data, []byte{0})
		if end := slices.IndexFunc(word, func(c byte) bool { return c < ' ' || c > '~' }); end < 0 || end >= 8 {
			return string(word)
		}
		if len(data) < 8 {
			break
		}
		data = cpu.Memory(binary.LittleEndian.Uint64(data), maxString)
	}
	return ""
}

// guess pairs each text among some arguments with the next.
func guess(texts ...string) (all []trace.Comparison) {
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	for i := 1; i < len(texts); i++ {
		all = append(all, trace.Comparison{Kind: trace.String, A: texts[i-1], B: texts[i]})
	}
	return all
}
