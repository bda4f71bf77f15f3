package excuses

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"lilygate/internal/debian/source"
)

// listing gathers candidates from pieces of YAML.
type listing struct {
	candidates []Candidate
	seen       map[Candidate]bool
	anchors    anchors

	items, malformed int
	firstFault       error
}

func newListing() *listing {
	return &listing{seen: map[Candidate]bool{}, anchors: anchors{}}
}

// add takes the text of one item, with its dash.
func (l *listing) add(text []byte, line int) error {
	if l.items++; l.items > maxItems {
		return fmt.Errorf("it has more than the limit of %d items; check that britney wrote this file", maxItems)
	}
	candidate, migrates, err := l.item(text)
	switch {
	case err != nil:
		if l.malformed++; l.firstFault == nil {
			l.firstFault = fmt.Errorf("the item at line %d: %w", line, err)
		}
	case migrates && !l.seen[candidate]:
		l.seen[candidate] = true
		l.candidates = append(l.candidates, candidate)
	}
	return nil
}

// noteAnchors takes text from outside the list, to which items may refer.
func (l *listing) noteAnchors(text []byte) {
	if bytes.ContainsRune(text, '&') {
		_, _ = l.anchors.parse(text) // An item that needed it will be malformed.
	}
}

func (l *listing) item(text []byte) (candidate Candidate, migrates bool, err error) {
	list, err := l.anchors.parse(text)
	if err != nil {
		return Candidate{}, false, err
	}
	if list.Kind != yaml.SequenceNode || len(list.Content) != 1 {
		return Candidate{}, false, errors.New("it is not one item of a list")
	}
	found, err := fieldsOf(list.Content[0], maxMergeDepth)
	if err != nil {
		return Candidate{}, false, err
	}
	return found.candidate()
}

// fields holds those values of an item that matter here, by key.
type fields map[string]string

// fieldsOf takes values as they are spelt, since YAML would read the version
// 1.10 as the number 1.1.
func fieldsOf(node *yaml.Node, depth int) (fields, error) {
	if node = resolve(node); node.Kind != yaml.MappingNode || depth < 0 {
		return nil, errors.New("it is not a plain mapping of keys to values")
	}
	found := fields{}
	var merged []*yaml.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := strings.ToLower(strings.TrimSpace(resolve(node.Content[i]).Value)), resolve(node.Content[i+1])
		switch key {
		case "<<":
			if merged = []*yaml.Node{value}; value.Kind == yaml.SequenceNode {
				merged = value.Content
			}
		case "source", "item-name", "old-version", "new-version":
			text, ok := scalar(value)
			if earlier, twice := found[key]; !ok || twice && earlier != text {
				return nil, fmt.Errorf("%s must have one value, of at most %d bytes", key, maxValueSize)
			}
			found[key] = text
		}
	}
	return found, found.inherit(merged, depth)
}

func (f fields) inherit(merged []*yaml.Node, depth int) error {
	if len(merged) > maxMergeWidth {
		return fmt.Errorf("it merges more than the limit of %d mappings", maxMergeWidth)
	}
	for _, node := range merged {
		defaults, err := fieldsOf(node, depth-1)
		if err != nil {
			return err
		}
		for key, value := range defaults {
			if _, set := f[key]; !set {
				f[key] = value
			}
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func scalar(node *yaml.Node) (string, bool) {
	if node.ShortTag() == "!!null" {
		return "", true
	}
	return strings.TrimSpace(node.Value), node.Kind == yaml.ScalarNode && len(node.Value) <= maxValueSize
}

// candidate follows britney, which names a removal "-SOURCE" and a move of
// binaries "SOURCE/ARCH", and writes "-" for a version that does not exist.
func (f fields) candidate() (c Candidate, migrates bool, err error) {
	c = Candidate{Source: f["source"], OldVersion: f["old-version"], NewVersion: f["new-version"]}
	if name := f["item-name"]; strings.HasPrefix(name, "-") || strings.Contains(name, "/") || c.NewVersion == "-" {
		return c, false, nil
	}
	if c.OldVersion == "-" {
		c.OldVersion = ""
	}
	if err := source.CheckName(c.Source); err != nil {
		return c, false, fmt.Errorf("source: %w", err)
	}
	if err := source.CheckVersion(c.NewVersion); err != nil {
		return c, false, fmt.Errorf("new-version: %w", err)
	}
	if err := source.CheckVersion(c.OldVersion); err != nil && c.OldVersion != "" {
		return c, false, fmt.Errorf("old-version: %w", err)
	}
	return c, source.Compare(c.OldVersion, c.NewVersion) != 0, nil
}
