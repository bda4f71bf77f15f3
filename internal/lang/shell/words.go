package shell

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// quoting says where a part of a word stands.
type quoting int

const (
	// bare text is split into fields. Whole text is not quoted either, but stays in one piece, as in an assignment.
	bare quoting = iota
	whole
	inQuotes
)

// maxBraces is how many words of a{b,c} are followed.
const maxBraces = 1024

// list returns the lists of fields that some words can become.
func (r *reader) list(words []*syntax.Word) values {
	lists := nothing
	for _, word := range words {
		for _, w := range braces(word) {
			lists = r.join(lists, r.parts(w.Parts, bare).each(func(text string) string { return text + gap }))
		}
	}
	return lists
}

func braces(word *syntax.Word) (words []*syntax.Word) {
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	if !syntax.SplitBraces(split) {
		return []*syntax.Word{word}
	}
	for w, err := range expand.BracesSeq(nil, split) {
		if err != nil || len(words) == maxBraces {
			return append(words, literal(reworked))
		}
		words = append(words, w)
	}
	return words
}

func literal(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
}

// text returns what a word can be where it is not split.
func (r *reader) text(word *syntax.Word, q quoting) values {
	if word == nil {
		return nothing
	}
	return r.parts(word.Parts, q).each(flattener.Replace)
}

func (r *reader) parts(parts []syntax.WordPart, q quoting) values {
	if !r.enter() {
		return anything
	}
	defer func() { r.depth-- }()
	all := nothing
	for i, part := range parts {
		all = r.join(all, r.part(part, q, i == 0))
	}
	return all
}

var (
	bareEscape   = regexp.MustCompile(`(?s)\\(.)`)
	quotedEscape = regexp.MustCompile("\\\\([$`\"\\\\])")
	tilde        = regexp.MustCompile(`^~[\w-]*`)
)

func (r *reader) part(part syntax.WordPart, q quoting, first bool) values {
	switch part := part.(type) {
	case *syntax.Lit:
		return values{unescape(part.Value, q, first)}
	case *syntax.SglQuoted:
		if !part.Dollar {
			return values{quotes + part.Value}
		}
		text, _ := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}})
		return values{quotes + text}
	case *syntax.DblQuoted:
		return r.join(values{quotes}, r.parts(part.Parts, inQuotes))
	case *syntax.ParamExp:
		return r.split(r.parameter(part), q)
	case *syntax.CmdSubst:
		return r.split(r.printedBy(part.Stmts).each(func(text string) string { return strings.TrimRight(text, "\n") }), q)
	case *syntax.ProcSubst:
		name := fmt.Sprint("/dev/fd/", part.Pos().Offset())
		r.put(contentOf+name, r.printedBy(part.Stmts))
		return values{name}
	default:
		r.substitutions(part)
		return anything
	}
}

func unescape(text string, q quoting, first bool) string {
	if first && q != inQuotes && strings.HasPrefix(text, "~") {
		name := tilde.FindString(text)
		if name == "~root" {
			text = "/root" + text[len(name):]
		} else {
			text = home + text[len(name):]
		}
	}
	switch {
	case !strings.Contains(text, `\`):
		return text
	case q == inQuotes:
		return quotedEscape.ReplaceAllString(text, "$1")
	default:
		return bareEscape.ReplaceAllString(text, "$1")
	}
}

func (r *reader) printedBy(statements []*syntax.Stmt) values {
	return r.capture(func() { r.subshell(func() { r.statements(statements) }) })
}

// substitutions follows the commands within something whose own value is of no interest.
func (r *reader) substitutions(node syntax.Node) {
	syntax.Walk(node, func(inner syntax.Node) bool {
		word, isWord := inner.(*syntax.Word)
		if isWord {
			r.text(word, whole)
		}
		return !isWord
	})
}

func (r *reader) split(v values, q quoting) values {
	if q != bare {
		return v
	}
	var all values
	for _, separators := range r.get("IFS") {
		if !isKnown(separators) {
			separators = blanks
		}
		all = append(all, v.each(func(text string) string {
			return strings.Map(func(c rune) rune {
				if strings.ContainsRune(separators, c) {
					return []rune(gap)[0]
				}
				return c
			}, text)
		})...)
	}
	return r.either(all)
}

func (r *reader) parameter(p *syntax.ParamExp) values {
	if p.Param == nil {
		r.substitutions(p)
		return anything
	}
	v := r.variable(p.Param.Value)
	if p.Index != nil {
		r.substitutions(p.Index)
		if index, isWord := p.Index.(*syntax.Word); !isWord || index.Lit() != "@" && index.Lit() != "*" {
			v = r.items(v)
		}
	}
	if p.Excl {
		var named []values
		for _, name := range v {
			named = append(named, r.variable(name))
		}
		v = r.either(named...)
	}
	if p.Length {
		return anything
	}
	if p.Exp == nil || p.Exp.Op > syntax.AssignUnsetOrNull {
		return r.edit(p, v)
	}
	switch other := r.text(p.Exp.Word, whole); p.Exp.Op {
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return r.either(other, nothing)
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		r.put(p.Param.Value, r.either(v, other))
		return r.get(p.Param.Value)
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
		return r.either(v, other)
	default:
		return v
	}
}

func (r *reader) variable(name string) values {
	if name == "*" {
		name = arguments
	}
	n, err := strconv.Atoi(name)
	if err != nil || n < 1 {
		return r.get(name)
	}
	return r.either(r.get(arguments).each(func(list string) string {
		if all := fields(list); n <= len(all) {
			return all[n-1]
		}
		return originOf(list)
	}))
}

// items returns each field of some lists.
func (r *reader) items(lists values) values {
	var all values
	for _, list := range lists {
		all = append(all, fields(list)...)
	}
	if all == nil {
		return nothing
	}
	return r.either(all)
}

// edit has the library cut and replace, as in ${a%b}, ${a/b/c} and ${a:1:2}.
func (r *reader) edit(p *syntax.ParamExp, v values) values {
	known := true
	constant := func(word *syntax.Word) *syntax.Word {
		text := r.text(word, whole)
		known = known && len(text) == 1 && isKnown(text[0])
		return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text[0]}}}
	}
	number := func(e syntax.ArithmExpr) syntax.ArithmExpr {
		if word, isWord := e.(*syntax.Word); isWord {
			return constant(word)
		} else if e != nil {
			r.substitutions(e)
			known = false
		}
		return nil
	}
	plain := &syntax.ParamExp{Param: &syntax.Lit{Value: "v"}}
	switch {
	case p.Exp != nil:
		plain.Exp = &syntax.Expansion{Op: p.Exp.Op, Word: constant(p.Exp.Word)}
		known = known && p.Exp.Op != syntax.OtherParamOps
	case p.Repl != nil:
		plain.Repl = &syntax.Replace{All: p.Repl.All, Orig: constant(p.Repl.Orig), With: constant(p.Repl.With)}
	case p.Slice != nil:
		plain.Slice = &syntax.Slice{Offset: number(p.Slice.Offset), Length: number(p.Slice.Length)}
	default:
		return v
	}
	return r.either(v.each(func(text string) string {
		if r.work += 4*stepWork + 16*len(text); !known || r.work > maxWork {
			return max(originOf(text), unknown)
		}
		edited, err := expand.Literal(&expand.Config{Env: expand.ListEnviron("v=" + text)}, &syntax.Word{Parts: []syntax.WordPart{plain}})
		if err != nil || originOf(edited) != originOf(text) {
			return max(originOf(text), unknown)
		}
		return edited
	}))
}
