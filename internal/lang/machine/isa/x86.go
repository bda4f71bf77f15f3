package isa

import (
	"bytes"

	"golang.org/x/arch/x86/x86asm"
)

const (
	ax Reg = iota
	cx
	dx
	bx
	sp
	bp
	si
	di
	// xmm0 is followed because short strings and addresses are copied to the stack through it.
	xmm0 Reg = 16
)

// x86Inst is an instruction with the address of the next, which its operands are relative to.
type x86Inst struct {
	x86asm.Inst
	d    *Decoder
	next uint64
}

func x86(d *Decoder, code []byte, pc uint64) int {
	if size := x86Vector(d, code); size > 0 {
		return size
	}
	decoded, err := x86asm.Decode(code, d.isa.Word*8)
	if err != nil || decoded.Op == 0 {
		return x86Unknown(d, code)
	}
	in := x86Inst{decoded, d, pc + uint64(decoded.Len)}
	if !in.flow() && !in.move() {
		in.other()
	}
	return in.Len
}

// x86Reg returns the register that holds an operand, and how many of its bytes that is.
func x86Reg(arg x86asm.Arg) (reg Reg, size int) {
	r, _ := arg.(x86asm.Reg)
	switch {
	case r >= x86asm.AL && r <= x86asm.BL:
		return Reg(r - x86asm.AL), 1
	case r >= x86asm.AH && r <= x86asm.BH:
		return Reg(r - x86asm.AH), 0
	case r >= x86asm.SPB && r <= x86asm.R15B:
		return Reg(r-x86asm.SPB) + sp, 1
	case r >= x86asm.AX && r <= x86asm.R15:
		return Reg(r-x86asm.AX) % 16, 2 << ((r - x86asm.AX) / 16)
	case r >= x86asm.X0 && r <= x86asm.X15:
		return xmm0 + Reg(r-x86asm.X0), 16
	}
	return Zero, 0
}

func (in *x86Inst) address(m x86asm.Mem) sum {
	offset := m.Disp
	if offset>>32 == 0 {
		offset = signed(offset, 32)
	}
	if m.Base == x86asm.RIP {
		return from(in.next, offset)
	}
	base, _ := x86Reg(m.Base)
	index, _ := x86Reg(m.Index)
	if m.Scale > 1 && index != Zero || m.Segment == x86asm.FS || m.Segment == x86asm.GS {
		in.d.forget(Temp)
		index = Temp
	}
	return both(base, index, offset)
}

// value returns an operand, which it loads if it is in memory.
func (in *x86Inst) value(arg x86asm.Arg) sum {
	switch arg := arg.(type) {
	case x86asm.Imm:
		return number(int64(arg))
	case x86asm.Rel:
		return from(in.next, int64(arg))
	case x86asm.Mem:
		in.d.load(Target, in.address(arg), in.MemBytes)
		return plus(Target, 0)
	}
	if reg, size := x86Reg(arg); size >= 4 || size > 0 && in.Op == x86asm.MOV && in.MemBytes == size {
		return plus(reg, 0)
	}
	in.d.forget(Target)
	return plus(Target, 0)
}

func (in *x86Inst) flow() bool {
	d := in.d
	switch in.Op {
	case x86asm.CALL:
		in.call()
	case x86asm.JMP:
		d.jump(in.value(in.Args[0]))
	case x86asm.RET, x86asm.LRET, x86asm.LJMP, x86asm.HLT, x86asm.UD1, x86asm.UD2:
		d.stop()
	case x86asm.SYSCALL:
		d.syscall(plus(ax, 0), 0)
		d.forget(ax, cx, 11)
	case x86asm.SYSENTER:
		in.syscall32()
	case x86asm.INT:
		if vector, _ := in.Args[0].(x86asm.Imm); uint8(vector) == 0x80 {
			in.syscall32()
		}
	default:
		target, relative := in.Args[0].(x86asm.Rel)
		if relative {
			d.branch(from(in.next, int64(target)))
		}
		return relative
	}
	return true
}

func (in *x86Inst) syscall32() {
	in.d.syscall(plus(ax, 0), len(in.d.isa.Kernels)-1)
	in.d.forget(ax)
}

// call knows the two ways in which i386 code learns its own address, and its way into the kernel through the vDSO.
func (in *x86Inst) call() {
	const vsyscall, movFromMemory = 0x10, 0x8b
	d := in.d
	if m, ok := in.Args[0].(x86asm.Mem); ok && m.Segment == x86asm.GS && m.Disp == vsyscall {
		in.syscall32()
		return
	}
	to := in.value(in.Args[0])
	if in.Mode == 64 || to.a != Zero {
		d.call(to)
		return
	}
	callee := d.peek(uint64(to.imm))
	switch {
	case to == from(in.next, 0):
		d.page(Target, to)
		in.push(plus(Target, 0))
	case len(callee) >= 4 && callee[0] == movFromMemory && callee[1]&0xc7 == 4 && bytes.HasPrefix(callee[2:], []byte{0x24, 0xc3}):
		d.page(Reg(callee[1]>>3&7), from(in.next, 0))
	default:
		d.call(to)
	}
}

func (in *x86Inst) push(value sum) {
	word := in.d.isa.Word
	in.d.set(Target, value)
	in.d.set(sp, plus(sp, -int64(word)))
	in.d.store(Target, plus(sp, 0), word)
}

func (in *x86Inst) assign(to x86asm.Arg, value sum) {
	d := in.d
	if m, ok := to.(x86asm.Mem); ok {
		d.set(Target, value)
		d.store(Target, in.address(m), in.MemBytes)
		return
	}
	reg, size := x86Reg(to)
	switch {
	case size >= 4:
		d.set(reg, value)
	case size > 0 && value.a == Zero:
		d.insert(reg, reg, size, 0, value.imm&(1<<(8*size)-1))
	default:
		d.forget(reg)
	}
}

func (in *x86Inst) move() bool {
	d, to, source := in.d, in.Args[0], in.Args[1]
	reg, size := x86Reg(to)
	switch in.Op {
	case x86asm.MOV, x86asm.MOVSXD, x86asm.MOVAPS, x86asm.MOVUPS, x86asm.MOVDQA, x86asm.MOVDQU:
		in.assign(to, in.value(source))
	case x86asm.LEA:
		m, _ := source.(x86asm.Mem)
		in.assign(to, in.address(m))
	case x86asm.PUSH:
		in.push(in.value(to))
	case x86asm.POP:
		d.load(Target, plus(sp, 0), d.isa.Word)
		d.set(sp, plus(sp, int64(d.isa.Word)))
		in.assign(to, plus(Target, 0))
	case x86asm.LEAVE:
		d.set(sp, plus(bp, int64(d.isa.Word)))
		d.forget(bp)
	case x86asm.XOR, x86asm.PXOR, x86asm.XORPS:
		if to != source {
			return false
		}
		in.assign(to, number(0))
	case x86asm.ADD, x86asm.SUB:
		return size >= 4 && in.add(reg, source)
	default:
		if in.Op < x86asm.CMOVA || in.Op > x86asm.CMOVS || size < 4 {
			return false
		}
		d.choose(reg, plus(reg, 0), in.value(source))
	}
	return true
}

func (in *x86Inst) add(reg Reg, source x86asm.Arg) bool {
	if in.Op == x86asm.ADD {
		value := in.value(source)
		in.d.set(reg, both(reg, value.a, value.imm))
		return true
	}
	n, constant := source.(x86asm.Imm)
	if constant {
		in.d.set(reg, plus(reg, -int64(n)))
	}
	return constant
}

// other forgets whatever an instruction may write.
func (in *x86Inst) other() {
	written := in.Args[:1]
	switch in.Op {
	case x86asm.NOP, x86asm.CMP, x86asm.TEST, x86asm.BT:
		return
	case x86asm.XCHG, x86asm.XADD:
		if in.Args[0] == in.Args[1] && in.Op == x86asm.XCHG {
			return
		}
		written = in.Args[:2]
	case x86asm.CWD, x86asm.CDQ, x86asm.CQO:
		in.d.forget(dx)
	case x86asm.IMUL, x86asm.MUL, x86asm.DIV, x86asm.IDIV:
		if in.Args[1] == nil {
			in.d.forget(ax, dx)
			return
		}
	case x86asm.CBW, x86asm.CWDE, x86asm.CDQE, x86asm.CMPXCHG, x86asm.LAHF, x86asm.XLATB,
		x86asm.AAA, x86asm.AAD, x86asm.AAM, x86asm.AAS, x86asm.DAA, x86asm.DAS:
		in.d.forget(ax)
	case x86asm.CPUID, x86asm.RDTSC, x86asm.RDTSCP, x86asm.XGETBV, x86asm.CMPXCHG8B, x86asm.CMPXCHG16B, x86asm.POPAD:
		in.d.forget(ax, bx, cx, dx)
	}
	if m, ok := in.Args[1].(x86asm.Mem); ok && m.Segment == x86asm.DS {
		in.d.forget(cx, si, di) // A string instruction moves its pointers.
	}
	for _, arg := range written {
		if m, ok := arg.(x86asm.Mem); ok {
			in.d.spoil(in.address(m), max(in.MemBytes, 1))
			continue
		}
		reg, _ := x86Reg(arg)
		in.d.forget(reg)
	}
}
