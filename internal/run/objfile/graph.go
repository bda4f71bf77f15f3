package objfile

import (
	"cmp"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"lilygate/internal/model/change"
)

// Graph is the ways through the functions that have changed lines. Blocks and functions are known by their indexes.
type Graph struct {
	Blocks    []Block
	Functions []Function
	// Binaries holds the files that have been read, with or without any.
	Binaries []string
}

// Nowhere is the index of no block.
const Nowhere = -1

// Function is one that has changed lines.
type Function struct {
	Name, Binary string
	// Entry is its first block. It is Nowhere for the cold part of another function, which cannot be called.
	Entry      int
	Parameters []Parameter
}

// Exit is how a block ends.
type Exit uint8

const (
	// Straight leaves no choice.
	Straight Exit = iota
	// Branch goes to the second of the next blocks if its condition holds, and to the first if not.
	Branch
	// Select chooses a value by its condition.
	Select
	// Switch jumps through a table.
	Switch
	// Call goes on, once a function has returned, to a block that nothing else leads to.
	Call
)

// Block is instructions that run one after another. Only the last may branch or call.
type Block struct {
	Function int
	// Address and Last are those of its first and last instructions.
	Address, Last uint64
	// Before is that of the one before the last, or zero. Stores holds those of the static variables that it writes.
	Before uint64
	Stores []uint64
	// Statements holds the changed lines that begin in it. Line is that of its last instruction, if that is in or beside the change.
	Statements []change.Line
	Line       change.Line

	Exit      Exit
	Condition Condition
	// Keyed says that it seems to test for a string, a large number, or what only one host or day has.
	Keyed bool
	// Next may hold Nowhere. A switch's holds each block of its function that nothing else leads to.
	Next []int
	// Call names the function that it calls, and Callee is that function's first block or Nowhere.
	Call   string
	Callee int
}

// Graph adds a file's changed functions to those of others.
func (c *Changed) Graph(binary string, g *Graph) {
	g.Binaries = append(g.Binaries, binary)
	if len(c.rows) == 0 || !c.file.isAMD64() {
		return
	}
	unlessMalformed(func() (bool, error) {
		b := graphBuilder{Graph: *g, Changed: c, binary: binary, at: map[uint64]int{}, parameters: map[uint64][]Parameter{}}
		for _, unit := range c.units {
			addParameters(b.parameters, c.file.debug(), unit)
		}
		b.cut(c.pieces())
		b.link(len(g.Blocks))
		*g = b.Graph
		return true, nil
	})
}

type graphBuilder struct {
	Graph
	*Changed
	binary     string
	parameters map[uint64][]Parameter
	// at finds a block by its address, and lasts holds the last instruction of each that is being added.
	at    map[uint64]int
	lasts []instruction
}

func (b *graphBuilder) cut(pieces []Piece) {
	slices.SortFunc(pieces, func(a, b Piece) int { return cmp.Compare(a.Address, b.Address) })
	decoded, targets := decodeAll(pieces)
	statements := map[uint64][]change.Line{}
	for _, s := range b.Statements {
		statements[s.Address] = append(statements[s.Address], s.Line)
	}
	functions, start := b.file.functions(), uint64(1)
	var last instruction
	for n, piece := range pieces {
		for _, i := range decoded[n] {
			if i.address < last.end() || i.isPaddingAfter(last) && !targets[i.address] {
				continue
			}
			if own := functions.startOf(i.address); own != start {
				start, last = own, instruction{}
				b.addFunction(own, own == i.address)
			}
			if i.address != last.end() || targets[i.address] || last.endsBlock() {
				b.at[i.address] = len(b.Blocks)
				b.Blocks, b.lasts = append(b.Blocks, Block{Function: len(b.Functions) - 1, Address: i.address}), append(b.lasts, i)
			}
			block := &b.Blocks[len(b.Blocks)-1]
			if i.setsStatic() {
				block.Stores = append(block.Stores, i.refersTo())
			}
			block.Before = block.Last
			block.Last, block.Line, block.Statements = i.address, piece.Line, append(block.Statements, statements[i.address]...)
			block.Keyed = block.Keyed || i.hasOddConstant()
			last, b.lasts[len(b.lasts)-1] = i, i
		}
	}
}

// decodeAll also returns the addresses that are jumped to.
func decodeAll(pieces []Piece) (decoded [][]instruction, targets map[uint64]bool) {
	decoded, targets = make([][]instruction, len(pieces)), map[uint64]bool{}
	for n, piece := range pieces {
		decoded[n] = decode(piece)
		for _, i := range decoded[n] {
			if _, jumps := i.Args[0].(x86asm.Rel); jumps {
				targets[i.refersTo()] = true
			}
		}
	}
	return decoded, targets
}

func (b *graphBuilder) addFunction(address uint64, isWhole bool) {
	f := Function{Name: b.file.symbols().names[address], Binary: b.binary, Entry: Nowhere}
	if isWhole && !strings.Contains(f.Name, ".cold") {
		f.Entry, f.Parameters = len(b.Blocks), b.parameters[address]
	}
	b.Functions = append(b.Functions, f)
}

func (i instruction) isPaddingAfter(last instruction) bool {
	return i.Op == x86asm.NOP && !last.fallsThrough() && i.Len != len(endbr64)
}

func (i instruction) setsStatic() bool {
	_, inMemory := i.Args[0].(x86asm.Mem)
	return inMemory && i.refersTo() != 0 && (i.Op == x86asm.MOV || i.Op == x86asm.OR || conditionOf(i.Op) != "")
}

// hasOddConstant leaves out what is small, and masks.
func (i instruction) hasOddConstant() bool {
	const fewestBits, smallest = 4, 1 << 12
	constant, _ := i.Args[1].(x86asm.Imm)
	size := uint64(max(constant, -constant))
	return size >= smallest && bits.OnesCount64(size) >= fewestBits && bits.OnesCount64(size+1) > 1
}

func (i instruction) fallsThrough() bool {
	return i.Op != x86asm.JMP && i.Op != x86asm.RET && i.Op != x86asm.UD2
}

func (i instruction) endsBlock() bool {
	return !i.fallsThrough() || i.Op == x86asm.CALL || i.Op == x86asm.SYSCALL || conditionOf(i.Op) != ""
}

func (b *graphBuilder) find(address uint64) int {
	if n, found := b.at[address]; found {
		return n
	}
	return Nowhere
}

// link joins the blocks from the first on.
func (b *graphBuilder) link(first int) {
	entered := map[int]int{}
	for n, last := range b.lasts {
		block := &b.Blocks[first+n]
		b.lead(block, last)
		for _, next := range block.Next {
			entered[next]++
		}
	}
	cases := map[int][]int{}
	for n := first; n < len(b.Blocks); n++ {
		block := &b.Blocks[n]
		if f := block.Function; entered[n] == 0 && b.Functions[f].Entry != n {
			cases[f] = append(cases[f], n)
		}
		if b.lasts[n-first].Op != x86asm.CALL || len(block.Next) == 0 || block.Next[0] == Nowhere {
			continue
		}
		after := &b.Blocks[block.Next[0]]
		after.Keyed = after.Keyed || isTelling(block.Call)
		if entered[block.Next[0]] == 1 && after.Function == block.Function {
			block.Exit = Call
		}
	}
	for n := first; n < len(b.Blocks); n++ {
		// An interpreter has hundreds of jumps through one table. The first few stand for them all.
		const most = 8
		if block := &b.Blocks[n]; block.Exit == Switch && b.switchesBefore(n) < most {
			block.Next = cases[block.Function]
		}
	}
}

func (b *graphBuilder) switchesBefore(n int) (count int) {
	for other := n - 1; other >= 0 && b.Blocks[other].Function == b.Blocks[n].Function; other-- {
		if b.Blocks[other].Next != nil && b.Blocks[other].Exit == Switch {
			count++
		}
	}
	return count
}

var neverReturns = regexp.MustCompile(`^(_?_?[eE]xit|abort|v?errx?|__assert_fail|__\w*chk_fail|_*(sig)?longjmp(_chk)?|__cxa_(re)?throw|_Unwind_Resume|` +
	`g_assertion_message_expr|_ZSt\d+(__throw_|terminate).*)$`)

func (b *graphBuilder) lead(block *Block, last instruction) {
	block.Condition, block.Callee = conditionOf(last.Op), Nowhere
	if last.fallsThrough() {
		block.Next = []int{b.find(last.end())}
	}
	_, isDirect := last.Args[0].(x86asm.Rel)
	name, callee := b.file.Callee(last.refersTo())
	if last.Op == x86asm.CALL && neverReturns.MatchString(name) {
		block.Next = nil
	}
	switch {
	case block.Condition != "" && isDirect:
		block.Exit, block.Next = Branch, append(block.Next, b.find(last.refersTo()))
	case block.Condition != "":
		block.Exit = Select
	case last.Op == x86asm.SYSCALL:
		block.Call = RawCall
	case last.Op == x86asm.CALL, last.Op == x86asm.JMP && name != "" && !strings.Contains(name, ".cold"):
		block.Call, block.Callee = name, b.find(callee)
	case last.Op == x86asm.JMP && isDirect:
		block.Next = []int{b.find(last.refersTo())}
	case last.Op == x86asm.JMP:
		block.Exit = Switch
	}
}
