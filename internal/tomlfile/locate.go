package tomlfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// locator records the line of each key, which the decoder does not keep.
type locator struct {
	file     string
	newlines []int
}

// locate leaves faults of syntax to the decoder, which words them better.
func locate(file string, text []byte) (Place, error) {
	l := locator{file: file}
	for offset, b := range text {
		if b == '\n' {
			l.newlines = append(l.newlines, offset)
		}
	}

	var parser unstable.Parser
	parser.Reset(text)
	root := &node{}
	table := root
	for parser.NextExpression() {
		var err error
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			err = l.pair(table, expression)
		} else {
			table, err = l.header(root, expression)
		}
		if err != nil {
			return Place{}, err
		}
	}
	return Place{file: file, node: root}, nil
}

func (l locator) header(root *node, header *unstable.Node) (*node, error) {
	table, line, err := l.key(root, header)
	if err != nil || header.Kind != unstable.ArrayTable {
		return table, err
	}
	table.latest = table.addItem(line)
	return table.latest, nil
}

func (l locator) pair(table *node, pair *unstable.Node) error {
	at, _, err := l.key(table, pair)
	if err != nil {
		return err
	}
	return l.value(at, pair.Value())
}

func (l locator) value(at *node, value *unstable.Node) error {
	for children := value.Children(); children.Next(); {
		var err error
		if child := children.Node(); value.Kind == unstable.InlineTable {
			err = l.pair(at, child)
		} else {
			err = l.value(at.addItem(max(at.line, l.line(child))), child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// key follows a dotted key. The decoder ignores letter case, and would let
// "Mode" silently replace "mode", so one key in two spellings is refused.
func (l locator) key(at *node, keyed *unstable.Node) (*node, int, error) {
	var line int
	for parts := keyed.Key(); parts.Next(); {
		if at.latest != nil {
			at = at.latest
		}
		spelling := string(parts.Node().Data)
		line = l.line(parts.Node())
		child := at.children[strings.ToLower(spelling)]
		if child == nil {
			child = at.add(spelling, line)
		}
		if child.spelling != spelling {
			return nil, 0, fmt.Errorf("%s: line %d: %.80q differs only in letter case from %.80q on line %d; keep one spelling",
				l.file, line, spelling, child.spelling, child.line)
		}
		at = child
	}
	return at, line, nil
}

func (l locator) line(n *unstable.Node) int {
	before, _ := slices.BinarySearch(l.newlines, int(n.Raw.Offset))
	return before + 1
}
