package excuses

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var (
	alias = regexp.MustCompile(`\*[\w-]+`)
	dash  = regexp.MustCompile(`^- +`)
	// lineNumber starts the library's errors, and counts within the piece.
	lineNumber = regexp.MustCompile(`^yaml: (line \d+: )?`)
	// unJSON rewrites the escapes of JSON that the library refuses: a slash, and
	// the halves of a rare character, which no field read here can hold.
	unJSON = strings.NewReplacer(`\\`, `\\`, `\/`, `/`, `\ud`, `\u1`, `\uD`, `\u1`)
)

// anchors carries YAML's anchors from one piece to the next. It keeps of each,
// as JSON, only what an item's fields could take from it.
type anchors map[string]string

// parse reads one piece, behind a list that defines the aliases in it.
func (a anchors) parse(p piece) (*yaml.Node, error) {
	text := p.text
	if len(text) > maxItemSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxItemSize>>20)
	}
	var input bytes.Buffer
	input.WriteString("- [")
	defined := map[string]bool{}
	for _, match := range alias.FindAll(text, maxAliases) {
		// What only looks like an alias, inside a string, does no harm.
		if name := string(match[1:]); !defined[name] {
			defined[name] = true
			value, known := a[name]
			if !known {
				value = "[]"
			}
			fmt.Fprintf(&input, "&%s %s, ", name, value)
		}
	}
	input.WriteString("]\n-\n")
	// YAML refuses tabs that indent. The first line shows how wide one must be
	// for the other keys to line up with the one after the dash.
	text = bytes.TrimRight(text, " \t\n")
	tab := strings.Repeat(" ", min(max(len(dash.Find(bytes.TrimLeft(text, " \t"))), 2), maxTabWidth))
	for line := range strings.Lines(unJSON.Replace(strings.Map(printable, string(text)))) {
		rest := strings.TrimLeft(line, " \t")
		indent := line[:min(len(line)-len(rest), maxIndent)]
		input.WriteString(" " + strings.ReplaceAll(indent, "\t", tab) + rest)
	}

	var document yaml.Node
	if err := yaml.Unmarshal(input.Bytes(), &document); err != nil {
		return nil, fmt.Errorf("it is not valid YAML: %.200q", lineNumber.ReplaceAllString(err.Error(), ""))
	}
	if len(document.Content) != 1 || len(document.Content[0].Content) != 2 {
		return nil, errors.New("it is not one YAML value")
	}
	node := document.Content[0].Content[1]
	a.remember(node)
	return node, nil
}

// lineOf returns a node's line in the file.
func (p piece) lineOf(node *yaml.Node) int {
	const linesOfAliases = 2
	return p.line + node.Line - 1 - linesOfAliases
}

// printable replaces what YAML refuses or takes for a line end, so that a
// maintainer's name in Latin-1 does not cost the item.
func printable(r rune) rune {
	if r != '\n' && r != '\t' && unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r == 0xfffe || r == 0xffff {
		return unicode.ReplacementChar
	}
	return r
}

func (a anchors) remember(node *yaml.Node) {
	if node.Anchor != "" && len(node.Anchor) <= maxValueSize {
		delete(a, node.Anchor)
		var value any
		if text, ok := scalar(node); ok {
			value = text
		} else if found, err := fieldsOf(node, maxMergeDepth); err == nil {
			value = found
		}
		if text, err := json.Marshal(value); err == nil && value != nil && len(a) < maxAnchors {
			a[node.Anchor] = string(text)
		}
	}
	for _, child := range node.Content {
		a.remember(child)
	}
}
