package shell

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parse returns the statements before the first error, since a shell runs those.
func (r *reader) parse(text string) (longest []*syntax.Stmt, firstErr error) {
	for _, dialect := range r.dialects {
		r.work += len(text)
		statements, err := parseAs(dialect, text)
		if err != nil && dialect == syntax.LangBash {
			statements, err = r.parseSubshells(text, statements, err)
		}
		if err == nil {
			return statements, nil
		}
		if firstErr == nil || len(statements) > len(longest) {
			longest, firstErr = statements, err
		}
	}
	return longest, fmt.Errorf("it does not parse as shell: %.200s", firstErr.Error())
}

// maxRetries is how many times a script is parsed again for the sake of "((".
const maxRetries = 16

// parseSubshells does as bash, which takes $((a | b) 2>&1) for a subshell once it proves to be no arithmetic.
func (r *reader) parseSubshells(text string, statements []*syntax.Stmt, err error) ([]*syntax.Stmt, error) {
	for range maxRetries {
		fault, _ := errors.AsType[syntax.ParseError](err)
		at := strings.LastIndex(text[:min(len(text), int(fault.Pos.Offset())+len("$(("))], "((")
		if at < 0 {
			break
		}
		text = text[:at+1] + " " + text[at+1:]
		r.work += len(text)
		more, next := parseAs(syntax.LangBash, text)
		if next == nil {
			return more, nil
		}
		if later, _ := errors.AsType[syntax.ParseError](next); later.Pos.Line() <= fault.Pos.Line() {
			break
		}
		statements, err = more, next
	}
	return statements, err
}

func parseAs(dialect syntax.LangVariant, text string) (statements []*syntax.Stmt, _ error) {
	parser := syntax.NewParser(syntax.Variant(dialect))
	for s, err := range parser.StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			return statements, err
		}
		statements = append(statements, s)
	}
	return statements, nil
}

func isExit(s *syntax.Stmt) bool {
	call, isCall := s.Cmd.(*syntax.CallExpr)
	return isCall && !s.Background && len(s.Redirs) == 0 && len(call.Args) > 0 && len(call.Args) <= 2 && call.Args[0].Lit() == "exit"
}
