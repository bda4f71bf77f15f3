package machine

import (
	"bytes"
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lilygate/internal/lang/libc"
	"lilygate/internal/lang/machine/flow"
	"lilygate/internal/lang/machine/isa"
	"lilygate/internal/model/capability"
)

// mostArguments is how many of a call's arguments the rules may read.
const mostArguments = 5

// call is one that matters, with what is known of its arguments in some function.
type call struct {
	// name is the function's. A system call has none, but a kernel and a number.
	name      string
	kernel    isa.Kernel
	number    flow.Operand
	arguments [mostArguments]flow.Operand

	at    uint64
	chain []int32
	// judged says that it has been, with any arguments.
	judged bool
}

func (s *searcher) callAt(site *flow.Site, name string) *call {
	arch := s.image.ISA
	c, first := &call{name: name, at: site.At}, 0
	if name == "syscall" {
		c.name, c.kernel, c.number, first = "", arch.Kernels[0], site.Operand(flow.Argument(arch, 0)), 1
	}
	for n := range c.arguments {
		c.arguments[n] = site.Operand(flow.Argument(arch, first+n))
	}
	return c
}

// syscallAt returns nil for bytes that probably only happen to decode as one.
func (s *searcher) syscallAt(site *flow.Site) *call {
	c := &call{kernel: site.Kernel, number: site.Number, at: site.At}
	if !site.Certain || s.isOddSupervisorCall(site.At) {
		// On these two any text has such bytes, number and all.
		isShort := s.image.ISA.Machine == elf.EM_ARM || s.image.ISA.Machine == elf.EM_S390
		if isShort && !s.image.Code.Has(site.At) {
			return nil
		}
		c.number = flow.Operand{Numbers: slices.DeleteFunc(c.number.Numbers, func(n uint64) bool {
			_, native := c.kernel.Syscall(n)
			return !native
		})}
	}
	for n := range c.arguments {
		c.arguments[n] = site.Operand(flow.Place{Reg: site.Kernel.Arguments[n]})
	}
	return c
}

// isOddSupervisorCall reports ARM's instruction with an operand, which Linux ignores and no compiler gives.
// One constant in 256 reads as that.
func (s *searcher) isOddSupervisorCall(pc uint64) bool {
	return s.image.ISA.Machine == elf.EM_ARM && !bytes.HasPrefix(s.image.Bytes(s.image.ISA.Place(pc)), []byte{0})
}

// deciding returns the operands that decide what it can do.
func (c *call) deciding() []flow.Operand {
	if len(c.number.Inherited) > 0 {
		return append([]flow.Operand{c.number}, c.arguments[:]...)
	}
	read := libc.Reads(c.name)
	for _, n := range c.number.Numbers {
		name, _ := c.kernel.Syscall(n)
		read = append(read, libc.Reads(name)...)
	}
	operands := []flow.Operand{c.number}
	for _, n := range read {
		operands = append(operands, c.arguments[n])
	}
	return operands
}

func (c *call) inherits() bool {
	return slices.ContainsFunc(c.deciding(), func(o flow.Operand) bool { return len(o.Inherited) > 0 })
}

// key is the same for calls that a function's callers would make the same of.
func (c *call) key(owner int32) string {
	var key strings.Builder
	fmt.Fprint(&key, owner, c.name)
	for _, o := range c.deciding() {
		fmt.Fprint(&key, o.Numbers, o.Inherited, o.Computed)
		for _, memory := range o.Memory {
			key.WriteString(textOf(memory.Bytes))
		}
	}
	return key.String()
}

// from returns it as it is made through a call of the wrapper that has made it so far.
func (c *call) from(site *flow.Site, wrapper int32) *call {
	const mostValues = 32
	give := func(o flow.Operand) flow.Operand {
		given := flow.Operand{Numbers: slices.Clip(o.Numbers), Memory: slices.Clip(o.Memory), Computed: o.Computed}
		for _, place := range o.Inherited {
			theirs := site.Operand(place)
			given.Numbers = append(given.Numbers, theirs.Numbers...)
			given.Memory = append(given.Memory, theirs.Memory...)
			given.Inherited = append(given.Inherited, theirs.Inherited...)
			given.Computed = given.Computed || theirs.Computed
		}
		if len(given.Numbers)+len(given.Memory)+len(given.Inherited) > mostValues {
			return flow.Operand{Computed: true}
		}
		return given
	}
	outer := &call{name: c.name, kernel: c.kernel, number: give(c.number), at: site.At}
	outer.chain = append([]int32{wrapper}, c.chain...)
	for n, o := range c.arguments {
		outer.arguments[n] = give(o)
	}
	return outer
}

// judge takes the arguments that are still inherited for computed.
func (s *searcher) judge(c *call) []capability.Use {
	arguments := make([]libc.Argument, len(c.arguments))
	for n, o := range c.arguments {
		arguments[n] = s.argument(o)
	}
	if c.name != "" {
		return libc.Uses(c.name, arguments)
	}
	var uses []capability.Use
	unresolved := c.number.Computed || len(c.number.Inherited) > 0 ||
		slices.ContainsFunc(c.number.Memory, func(m flow.Memory) bool { return m.Mutable })
	for _, n := range c.number.Numbers {
		name, native := c.kernel.Syscall(n)
		unresolved = unresolved || !native
		uses = append(uses, libc.SyscallUses(name, arguments)...)
	}
	if unresolved {
		uses = append(uses, capability.Use{Capability: capability.Unresolved, Via: "syscall"})
	}
	return uses
}

func (s *searcher) argument(o flow.Operand) libc.Argument {
	a := libc.Argument{Numbers: o.Numbers, Computed: o.Computed || len(o.Inherited) > 0}
	for _, memory := range o.Memory {
		text := textOf(memory.Bytes)
		if text != "" {
			a.Texts = append(a.Texts, text)
		}
		a.Computed = a.Computed || memory.Mutable || text == "" && !bytes.HasPrefix(memory.Bytes, []byte{0})
		family := uint64(0)
		if len(memory.Bytes) >= 2 {
			family = s.image.Number(memory.Bytes, 2)
		}
		a.Families = append(a.Families, family)
	}
	if len(o.Memory) > 0 && (o.Computed || len(o.Inherited) > 0) {
		a.Families = append(a.Families, 0)
	}
	return a
}

// textOf returns the string that memory starts with, or "" if that is no text.
func textOf(memory []byte) string {
	text, _, _ := bytes.Cut(memory, []byte{0})
	if !utf8.Valid(text) || bytes.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) && !unicode.IsSpace(r) }) {
		return ""
	}
	return string(text)
}
