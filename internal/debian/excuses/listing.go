package excuses

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// listing gathers candidates from pieces of YAML.
type listing struct {
	candidates []Candidate
	seen       map[Candidate]bool
	anchors    anchors

	hasSources       bool
	items, malformed int
	firstFault       error
}

func newListing() *listing {
	return &listing{seen: map[Candidate]bool{}, anchors: anchors{}}
}

func (l *listing) take(p piece) error {
	if p.role == other {
		if bytes.ContainsRune(p.text, '&') {
			_, _ = l.anchors.parse(p) // An item that needed it will be malformed.
		}
		return nil
	}
	node, err := l.anchors.parse(p)
	switch {
	case err != nil:
		l.hasSources = true
		l.count(p.line, err)
	case p.role == item:
		l.addList(p, node)
	default:
		for i := 0; i+1 < len(node.Content); i += 2 {
			if strings.EqualFold(node.Content[i].Value, "sources") {
				l.addList(p, node.Content[i+1])
			}
		}
	}
	if l.items > maxItems {
		return fmt.Errorf("it has more than the limit of %d items; check that britney wrote this file", maxItems)
	}
	return nil
}

func (l *listing) addList(p piece, list *yaml.Node) {
	l.hasSources = true
	if list.Kind == yaml.SequenceNode {
		for _, node := range list.Content {
			l.count(p.lineOf(node), l.add(node))
		}
	} else if list.ShortTag() != "!!null" {
		l.count(p.lineOf(list), errors.New("it is not one item of a list"))
	}
}

func (l *listing) add(node *yaml.Node) error {
	found, err := fieldsOf(node, maxMergeDepth)
	if err != nil {
		return err
	}
	candidate, migrates, err := found.candidate()
	if migrates && !l.seen[candidate] {
		l.seen[candidate] = true
		l.candidates = append(l.candidates, candidate)
	}
	return err
}

// count notes an item, and its fault if it has one.
func (l *listing) count(line int, fault error) {
	l.items++
	if fault == nil {
		return
	}
	l.malformed++
	if l.firstFault == nil {
		l.firstFault = fmt.Errorf("the item at line %d: %w", line, fault)
	}
}
