package shell

import (
	"bytes"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// definitions returns a script that only defines what this one does, on the same lines, and neither acts nor exits.
func definitions(script []byte) []byte {
	statements, _ := parseAs(syntax.LangBash, string(script)) // What follows an error stays as it is.
	kept := slices.Clone(script)
	for _, s := range statements {
		if defines(s) {
			continue
		}
		blank(kept, s)
		syntax.Walk(s, func(n syntax.Node) bool {
			if r, isRedirect := n.(*syntax.Redirect); isRedirect && r.Hdoc != nil {
				blank(kept, r.Hdoc)
			}
			return true
		})
	}
	return kept
}

// defines reports a statement that sets variables, reads a library, or has a function in it.
func defines(s *syntax.Stmt) (found bool) {
	switch c := s.Cmd.(type) {
	case *syntax.DeclClause:
		return true
	case *syntax.CallExpr:
		return len(c.Args) == 0 || c.Args[0].Lit() == "." || c.Args[0].Lit() == "source"
	}
	syntax.Walk(s, func(n syntax.Node) bool {
		_, isFunction := n.(*syntax.FuncDecl)
		found = found || isFunction
		return !found
	})
	return found
}

// blank keeps the breaks between lines.
func blank(text []byte, n syntax.Node) {
	end := min(int(n.End().Offset()), len(text))
	for line := range bytes.Lines(text[min(int(n.Pos().Offset()), end):end]) {
		copy(line, bytes.Repeat([]byte(" "), len(bytes.TrimSuffix(line, []byte("\n")))))
	}
}
