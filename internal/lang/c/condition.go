package c

import (
	"errors"
	"fmt"
	"slices"
)

// ErrUnbalanced marks a file whose conditions no compiler would take.
var ErrUnbalanced = errors.New("no compiler takes that")

// truth is whether a condition holds where Debian builds. Their order makes min "and", and max "or".
type truth int8

const (
	never truth = iota - 1
	maybe
	always
)

// group is an #if that has not ended yet.
type group struct {
	// outer is what holds around it, and inner what holds in its present branch.
	outer, inner Line
	// taken is whether an earlier branch, or this one, holds.
	taken truth
}

// markConditions says of each line what it lies under. A directive of a group lies under what is around the group.
func markConditions(statements []statement, lines []Line) error {
	known := knownMacros(statements)
	var groups []group
	var current Line
	done := 0
	mark := func(last int, under Line) {
		for ; done < min(last, len(lines)); done++ {
			under.Blank = lines[done].Blank
			lines[done] = under
		}
	}
	for i, s := range statements {
		name := s.directive()
		opens := name == "if" || name == "ifdef" || name == "ifndef"
		if !opens && !slices.Contains([]string{"elif", "elifdef", "elifndef", "else", "endif"}, name) {
			continue
		}
		mark(s.first-1, current)
		if opens {
			groups = append(groups, group{outer: current, inner: current, taken: never})
		}
		if len(groups) == 0 {
			return fmt.Errorf("line %d: #%s has no #if: %w", s.first, name, ErrUnbalanced)
		} else if len(groups) > MaxDepth {
			return fmt.Errorf("line %d: #%s lies deeper than %d", s.first, name, MaxDepth)
		}
		g := &groups[len(groups)-1]
		mark(s.last, g.outer)
		if name == "endif" {
			current, groups = g.outer, groups[:len(groups)-1]
		} else if !isGuard(statements, i) {
			current = g.branch(s, known)
		}
	}
	if len(groups) > 0 {
		return fmt.Errorf("%d of its #if have no #endif: %w", len(groups), ErrUnbalanced)
	}
	mark(len(lines), current)
	return nil
}

func isGuard(statements []statement, i int) bool {
	if i != 0 || len(statements) < 2 || statements[0].directive() != "ifndef" || statements[1].directive() != "define" {
		return false
	}
	tested, defined := statements[0].tokens, statements[1].tokens
	return len(tested) == 2 && len(defined) >= 2 && tested[1].text == defined[1].text && !namesProcessor(tested[1].text)
}

func (g *group) branch(s statement, known macros) Line {
	holds, operands := always, s.tokens[1:]
	switch name := s.directive(); {
	case name == "if" || name == "elif":
		holds = evaluate(operands, known)
	case name != "else" && len(operands) == 0:
		holds = maybe
	case name == "ifdef" || name == "elifdef":
		holds = known[operands[0].text]
	case name != "else":
		holds = -known[operands[0].text]
	}
	g.inner.Conditional = true
	g.inner.Foreign = g.outer.Foreign || min(holds, -g.taken) == never
	g.inner.Processor = g.inner.Processor || slices.ContainsFunc(operands, func(t token) bool { return namesProcessor(t.text) })
	g.taken = max(g.taken, holds)
	return g.inner
}

// macros says whether each is defined.
type macros map[string]truth

// knownMacros leaves out those that the file could define or undefine itself.
func knownMacros(statements []statement) macros {
	known := macros{}
	for _, name := range systems.foreign {
		known[name] = never
	}
	for _, name := range systems.native {
		known[name] = always
	}
	for _, s := range statements {
		if name := s.directive(); (name == "define" || name == "undef") && len(s.tokens) > 1 {
			delete(known, s.tokens[1].text)
		}
	}
	return known
}
