package syntax

import (
	"maps"
	"slices"
	"strings"
)

// Outline is what a harness is written from.
type Outline struct {
	// Functions leaves out those inside another, which count as a part of that.
	Functions []Declared
	Texts     []string
}

// Declared is a function with a name.
type Declared struct {
	// Classes holds those that it is in, the outermost first.
	Classes     []string
	Name        string
	First, Last int
	// Traits is the Text of the List of its parameters. In it, a parser may say in its own words who can call the function, and how.
	Traits string
	// Parameters holds the type of each, which a parser may give as a Text under the parameter's Name.
	Parameters []string
	// Uses holds the last part of each name in its body.
	Uses []string
}

// Outline lists a file's functions and literals.
func (n *Node) Outline() (o Outline) {
	o.add(n, nil, nil)
	return o
}

func (o *Outline) add(n *Node, classes []string, uses map[string]bool) {
	switch {
	case n.Kind == Text:
		o.Texts = append(o.Texts, n.Text)
	case uses != nil && (n.Kind == Name || n.Kind == Member):
		uses[n.Text[strings.LastIndexByte(n.Text, '.')+1:]] = true
	case uses == nil && n.Kind == Class:
		classes = append(slices.Clone(classes), n.Text)
	case n.Kind == Function && (uses != nil || n.Text == ""):
		o.add(n.Kid(1), classes, uses)
		return
	case n.Kind == Function:
		f, own := Declared{Classes: classes, Name: n.Text, First: n.Line, Last: n.End, Traits: n.Kid(0).Text}, map[string]bool{}
		for i := range n.Kid(0).Kids {
			f.Parameters = append(f.Parameters, n.Kid(0).Kid(i).Kid(0).Text)
		}
		o.add(n.Kid(1), classes, own)
		f.Uses = slices.Sorted(maps.Keys(own))
		o.Functions = append(o.Functions, f)
		return
	}
	for i := range n.Kids {
		o.add(n.Kid(i), classes, uses)
	}
}
