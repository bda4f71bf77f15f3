package reach

import (
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

var (
	fills = regexp.MustCompile(`(?i)^(append|add|push|extend|update|insert|write|put|set|concat|<<)`)
	// feeds matches the methods that give a command more arguments, or its input.
	feeds = regexp.MustCompile(`(?i)^(args?|write\w*|communicate|print|puts|<<|send\w*|end)$`)
	// pours matches the calls that fill a buffer, a record or a file which they are given.
	pours = regexp.MustCompile(`(^|\.)([Rr]ead|recv|sysread|Decode$|Unmarshal$|[Cc]opy(N|Buffer|_to|fileobj)?$|Fscan|` +
		`sscanf|preg_match|parse_str|fwrite|fputs|file_put_contents|[wW]riteFile|urlretrieve)[^.]*$`)
)

// takeIn lets an object hold what its method is given, and an act go on with it.
func (w *walker) takeIn(s site, m meaning) {
	if len(s.arguments) == 0 {
		return
	}
	all := derivedFrom(s.operands()...)
	if m.does == capability.Network {
		all.from |= Fetched
	}
	if (all.from.Has(Request|Fetched|Secret|Decoded) || all.parameters != 0) && pours.MatchString(s.Kid(0).Text) {
		for i := range s.arguments {
			w.pour(all, s.Kid(i+1))
		}
	}
	if s.receiver == nil {
		if callback := w.holder(s.Kid(0)); callback != nil && callback.isData() { // As a promise's resolve.
			callback.from |= derivedFrom(s.arguments...).from & Fetched
		}
		return
	}
	if begun := s.receiver.begun; begun != nil && (begun.Capability != capability.Exec || feeds.MatchString(s.Kid(0).Text)) {
		begun.extend(s.arguments)
	}
	if held := w.holder(s.Kid(0).Kid(0)); held != nil && m.computes == "" && fills.MatchString(s.Kid(0).Text) {
		held.draw(derivedFrom(s.arguments...))
		if held.isKnown = false; held.items != nil && len(held.items) < maxItems {
			held.items = slices.Concat(held.items, spread(s.arguments))
		}
	}
}

func (w *walker) pour(content value, into *syntax.Node) {
	for into.Kind == syntax.Operator && len(into.Kids) == 1 { // Its address.
		into = into.Kid(0)
	}
	if into.Kind == syntax.Name && !strings.Contains(into.Text, ".") {
		filled := w.lookUpName(into.Text)
		filled.draw(content)
		w.bind(into.Text, filled)
	}
}

// holder returns the function's variable, or the object's field, that a node names.
func (w *walker) holder(n *syntax.Node) *variable {
	switch {
	case n == nil:
		return nil
	case n.Kind == syntax.Name:
		return w.variables[n.Text]
	case n.Kind == syntax.Member && n.Kid(0).Text == "self":
		return w.file.fields[n.Text]
	default:
		return nil
	}
}
