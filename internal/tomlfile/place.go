package tomlfile

import (
	"fmt"
	"strconv"
	"strings"
)

// Place is a table, key or list item of a file, whether it is there or not.
type Place struct {
	file string
	key  string
	line int
	node *node
}

// At returns the place of a key inside p. Letter case does not matter.
func (p Place) At(key string) Place {
	p.key = strings.TrimPrefix(p.key+"."+key, ".")
	return p.descend(strings.ToLower(key))
}

// Item returns the place of the list's item i, counted from 0.
func (p Place) Item(i int) Place {
	if i == 0 && p.node != nil && !p.node.list {
		// The decoder reads a lone [table] as a list of one.
		return p
	}
	return p.descend(strconv.Itoa(i))
}

// Given reports whether the file holds the place.
func (p Place) Given() bool {
	return p.node != nil
}

// Errorf returns an error that starts with the file, the line and the key.
// A place that is missing has the line of the table that lacks it.
func (p Place) Errorf(format string, args ...any) error {
	prefix := p.file
	if p.line > 0 {
		prefix += ": line " + strconv.Itoa(p.line)
	}
	if p.key != "" {
		prefix += ": " + p.key
	}
	return fmt.Errorf("%s: %w", prefix, fmt.Errorf(format, args...))
}

func (p Place) descend(name string) Place {
	if p.node != nil {
		p.node = p.node.children[name]
	}
	if p.node != nil {
		p.line = p.node.line
	}
	return p
}

// node is a key as the file first spells it.
type node struct {
	spelling string
	line     int
	list     bool
	children map[string]*node
	// latest is the last [[table]] of this name, to which later headers refer.
	latest *node
}

func (n *node) add(spelling string, line int) *node {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	child := &node{spelling: spelling, line: line}
	n.children[strings.ToLower(spelling)] = child
	return child
}

func (n *node) addItem(line int) *node {
	n.list = true
	return n.add(strconv.Itoa(len(n.children)), line)
}
