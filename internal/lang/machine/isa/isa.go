// Package isa says what the instructions of Debian's processors do, in the few steps that show where a call leads
// and which constants it is given. It is pure.
//
// golang.org/x/arch decodes what it can. It has no MIPS and no Thumb, and hides the offsets of arm64's operands.
package isa

import (
	"debug/elf"
	"encoding/binary"
)

// ISA is an instruction set, with the conventions that Linux has for it.
type ISA struct {
	// Name is Debian's. It is armhf for armel too.
	Name    string
	Machine elf.Machine
	Order   binary.ByteOrder
	// Word is the size of a pointer, and Alignment that of the shortest instruction.
	Word, Alignment int
	Stack, Frame    Reg
	// Arguments take a call's first arguments. The rest start at the offset Spilled from the callee's stack pointer.
	Arguments []Reg
	Spilled   int64
	// Pushed is by how much a call moves the stack pointer.
	Pushed int64
	// Kept has a bit for each register that a call leaves as it was.
	Kept uint64
	// Table holds the address of the global offset table, and Self that of a function that is being entered.
	// Each is Zero where the processor has no such register.
	Table, Self Reg
	// Kernels are the ways to make a system call, the usual one first.
	Kernels []Kernel

	decode func(d *Decoder, code []byte, pc uint64) int
}

// Kernel is a convention for system calls.
type Kernel struct {
	Arguments []Reg

	table string
}

// Place returns the address of the instruction that a pointer leads to. On ARM its lowest bit chooses Thumb.
func (i *ISA) Place(pc uint64) uint64 {
	if i.Machine == elf.EM_ARM {
		return pc &^ 1
	}
	return pc
}

// Wrap cuts a number to the size of a pointer.
func (i *ISA) Wrap(n uint64) uint64 {
	if i.Word == 4 {
		return n & 0xffffffff
	}
	return n
}

// Of returns the instruction set of an ELF file, or nil if Debian has no port for it.
func Of(header elf.FileHeader) *ISA {
	word := 8
	if header.Class == elf.ELFCLASS32 {
		word = 4
	}
	for _, i := range all {
		if i.Machine == header.Machine && i.Word == word && i.Order == header.ByteOrder {
			return i
		}
	}
	return nil
}

func span(first, last Reg) []Reg {
	var regs []Reg
	for r := first; r <= last; r++ {
		regs = append(regs, r)
	}
	return regs
}

func mask(regs []Reg, more ...Reg) (set uint64) {
	for _, r := range append(regs, more...) {
		set |= 1 << r
	}
	return set
}

var (
	little   = binary.LittleEndian
	kernel32 = Kernel{[]Reg{bx, cx, dx, si, di, bp}, "i386"}
)

var all = []*ISA{
	{
		Name: "amd64", Machine: elf.EM_X86_64, Order: little, Word: 8, Alignment: 1, Stack: sp, Frame: bp,
		Arguments: []Reg{di, si, dx, cx, 8, 9}, Spilled: 8, Pushed: 8, Kept: mask(span(12, 15), bx, sp, bp),
		Table: Zero, Self: Zero, Kernels: []Kernel{{[]Reg{di, si, dx, 10, 8, 9}, "amd64"}, kernel32}, decode: x86,
	},
	{
		Name: "i386", Machine: elf.EM_386, Order: little, Word: 4, Alignment: 1, Stack: sp, Frame: bp,
		Spilled: 4, Pushed: 4, Kept: mask(span(bx, di)),
		Table: Zero, Self: Zero, Kernels: []Kernel{kernel32}, decode: x86,
	},
	{
		Name: "arm64", Machine: elf.EM_AARCH64, Order: little, Word: 8, Alignment: 4, Stack: 31, Frame: 29,
		Arguments: span(0, 7), Kept: mask(span(19, 29), 31),
		Table: Zero, Self: Zero, Kernels: []Kernel{{span(0, 5), "arm64"}}, decode: arm64,
	},
	{
		Name: "armhf", Machine: elf.EM_ARM, Order: little, Word: 4, Alignment: 2, Stack: armSP, Frame: 11,
		Arguments: span(0, 3), Kept: mask(span(4, 11), armSP),
		Table: Zero, Self: Zero, Kernels: []Kernel{{span(0, 5), "arm"}}, decode: armOrThumb,
	},
	{
		Name: "ppc64el", Machine: elf.EM_PPC64, Order: little, Word: 8, Alignment: 4, Stack: 1, Frame: 31,
		Arguments: span(3, 10), Spilled: 96, Kept: mask(span(13, 31), 1, powerTOC),
		Table: powerTOC, Self: 12, Kernels: []Kernel{{span(3, 8), "ppc64el"}}, decode: power,
	},
	{
		Name: "s390x", Machine: elf.EM_S390, Order: binary.BigEndian, Word: 8, Alignment: 2, Stack: 15, Frame: 11,
		Arguments: span(2, 6), Spilled: 160, Kept: mask(span(6, 13), 15) | mask(span(24, 31)),
		Table: Zero, Self: Zero, Kernels: []Kernel{{span(2, 7), "s390x"}}, decode: s390x,
	},
	{
		Name: "riscv64", Machine: elf.EM_RISCV, Order: little, Word: 8, Alignment: 2, Stack: 2, Frame: 8,
		Arguments: span(10, 17), Kept: mask(span(18, 27), 2, 3, 4, 8, 9),
		Table: Zero, Self: Zero, Kernels: []Kernel{{span(10, 15), "arm64"}}, decode: riscv,
	},
	{
		Name: "mips64el", Machine: elf.EM_MIPS, Order: little, Word: 8, Alignment: 4, Stack: 29, Frame: 30,
		Arguments: span(4, 11), Kept: mask(span(16, 23), 28, 29, 30),
		Table: 28, Self: 25, Kernels: []Kernel{{span(4, 9), "mips64el"}}, decode: mips,
	},
	{
		Name: "loong64", Machine: elf.EM_LOONGARCH, Order: little, Word: 8, Alignment: 4, Stack: 3, Frame: 22,
		Arguments: span(4, 11), Kept: mask(span(22, 31), 2, 3),
		Table: Zero, Self: Zero, Kernels: []Kernel{{span(4, 9), "arm64"}}, decode: loong,
	},
}
