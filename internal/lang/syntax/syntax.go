// Package syntax owns the one tree into which each language's parser puts a file, so that one analysis reads them all.
// It keeps what says where values go and which conditions guard them, and drops the rest. It is pure.
package syntax

import (
	"fmt"
	"strings"
)

// Kind says what a node is, and so what its Text and Kids mean.
type Kind string

// A parser that meets any other construct makes a Block of its parts, so that nothing is lost.
const (
	// Block runs its kids in order. Its value may be any of theirs.
	Block Kind = "block"
	// Name is a variable, a function, a class or a constant such as true. A qualified one has dots, whatever the
	// language writes: IO.Socket.INET. Sigils stay: $x, @x.
	Name Kind = "name"
	// Text is a literal of text or bytes, with its escapes undone. Each byte of a literal of bytes is one character.
	Text Kind = "text"
	// Number is a literal, in decimal where it is whole.
	Number Kind = "number"
	// Join puts its kids' values end to end: "+", "." or interpolation.
	Join Kind = "join"
	// List is an array, a tuple, or a map or a record, whose kids are Pairs.
	List Kind = "list"
	// Pair gives its one kid the name in Text: a keyword argument, or an entry whose key is a constant.
	Pair Kind = "pair"
	// Member is the field or method of its one kid that Text names.
	Member Kind = "member"
	// Index is its first kid's element, or computed member, for its second kid.
	Index Kind = "index"
	// Call calls its first kid with the others. So does "new", a macro, and an operator that acts, such as PHP's include.
	Call Kind = "call"
	// Operator applies Text to its kids. It is one of "==", "!=", "<" (any order), "in", "match", "and", "or", "not",
	// "^", or else as the language writes it.
	Operator Kind = "op"
	// Assign gives its first kid the value of its second. The first may be a List. A loop assigns to its variable too.
	Assign Kind = "assign"
	// Import binds the Name that is its one kid to the dotted name in Text. With no kid, it brings in all that that has.
	// A relative one begins with a dot.
	Import Kind = "import"
	// Function is named by Text, unless it has no name. Its first kid is a List of its parameters' Names, less the
	// receiver, which is the Name "self" in every language. Its second is its body.
	Function Kind = "function"
	// Class is a class, a module or an implementation that Text names. Its first kid is a List of its bases, and its second its body.
	Class Kind = "class"
	// If has a condition, a Block for when that holds, and perhaps one for when it does not. A loop's test, a
	// conditional expression and each arm of a switch are Ifs too.
	If Kind = "if"
	// Return leaves a function with the value of its kid, if it has one.
	Return Kind = "return"
	// Leave skips the rest of a Block in another way: throw, break, continue.
	Leave Kind = "leave"
	// Error stands for a whole file that does not parse. Text says why.
	Error Kind = "error"
)

// Pattern is the Text of an If whose Span is that of a case's patterns.
const Pattern = "pattern"

// Node is a piece of code. A parser in another language prints it as JSON.
type Node struct {
	Kind Kind `json:"k"`
	// Line counts from 1.
	Line int     `json:"l"`
	Text string  `json:"t,omitempty"`
	Kids []*Node `json:"c,omitempty"`
	// End is a Function's last line.
	End int `json:"e,omitempty"`
	// Span is set in an If whose condition is an expression that another could replace: its first byte, and the one past its last.
	Span []int `json:"s,omitempty"`
	// Steps is set in a whole file of a compiled language: the byte at which each statement begins that another could precede.
	Steps []int `json:"p,omitempty"`
}

var nothing = &Node{Kind: Block}

// Kid returns an empty Block if there is none at that place.
func (n *Node) Kid(i int) *Node {
	if i < len(n.Kids) && n.Kids[i] != nil {
		return n.Kids[i]
	}
	return nothing
}

// String spells it as a list in parentheses, for tests.
func (n *Node) String() string {
	switch n.Kind {
	case Name, Number:
		return n.Text
	case Text:
		return fmt.Sprintf("%q", n.Text)
	}
	words := []string{string(n.Kind)}
	if n.Text != "" {
		words = append(words, n.Text)
	}
	for i := range n.Kids {
		words = append(words, n.Kid(i).String())
	}
	return "(" + strings.Join(words, " ") + ")"
}
