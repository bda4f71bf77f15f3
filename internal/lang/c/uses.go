package c

import (
	"cmp"
	"slices"
	"strings"

	"lilygate/internal/lang/libc"
	"lilygate/internal/model/capability"
)

// reader finds the uses in a file.
type reader struct {
	isCXX     bool
	constants map[string][]token
	scope     scope
	uses      []capability.Use
}

func newReader(statements []statement, isCXX bool) *reader {
	return &reader{isCXX: isCXX, constants: constantsOf(statements), scope: scope{onLoad: map[string]bool{}}}
}

func (r *reader) read(statements []statement, isAssembler bool) []capability.Use {
	for _, s := range statements {
		switch name := s.directive(); {
		case name == "define" && len(s.tokens) > 2:
			r.scan(s.tokens[2:], s.tokens[1].text)
		case name == "pragma" && len(s.tokens) > 1 && (s.tokens[1].is("weak") || s.tokens[1].is("redefine_extname")):
			r.assembler(s.tokens)
		case s.isDirective:
			r.scope.branch(name)
		case isAssembler:
			r.assembler(s.tokens)
		default:
			r.scan(s.tokens, "")
		}
	}
	var sockets libc.Sockets
	for _, u := range r.uses {
		sockets.See(u)
	}
	for i, u := range r.uses {
		u.Entry = r.scope.entryOf(u.Function())
		r.uses[i] = sockets.Settle(u)
	}
	return r.uses
}

func (r *reader) add(uses []capability.Use, at token, function string) {
	for _, u := range uses {
		u.Line = int(at.line)
		if function != "" {
			u.Path = []string{function}
		}
		if len(r.uses) <= MaxUses {
			r.uses = append(r.uses, u)
		}
	}
}

// scan takes code, or the body of a macro.
func (r *reader) scan(tokens []token, macro string) {
	for i, t := range tokens {
		if macro == "" {
			r.scope.see(tokens, i)
		}
		function := cmp.Or(macro, r.scope.function)
		switch {
		case t.kind == text && (i == 0 || tokens[i-1].kind != text):
			r.mention(tokens[i:], function)
		case t.kind != word:
		case t.is("asm"), t.is("__asm"), t.is("__asm__"), t.is("alias"), t.is("weakref"), t.is("symver"):
			r.inline(tokens[i:], function)
		case i+1 < len(tokens) && tokens[i+1].is("##") && (i == 0 || !tokens[i-1].is("##")):
			r.add(libc.Uses(libc.Plain(pasted(tokens[i:])), nil), t, function)
		default:
			r.name(tokens, i, function, macro != "")
		}
	}
}

func pasted(tokens []token) string {
	var name strings.Builder
	for i := 0; i < len(tokens) && (i == 0 || tokens[i-1].is("##")); i += 2 {
		name.WriteString(tokens[i].text)
	}
	return name.String()
}

func (r *reader) mention(tokens []token, function string) {
	end := 1
	for end < len(tokens) && tokens[end].kind == text {
		end++
	}
	use, gives := libc.Mention(r.argument(tokens[:end]).Texts[0])
	isKnown := len(r.uses) > 0 && r.uses[len(r.uses)-1].Subject == use.Subject && r.uses[len(r.uses)-1].Capability.IsGrave()
	if gives && !isKnown {
		r.add([]capability.Use{use}, tokens[0], function)
	}
}

// before returns the token that many places before one, or none.
func before(tokens []token, i, places int) token {
	if i < places {
		return token{kind: text}
	}
	return tokens[i-places]
}

// statementWords may stand before a name without declaring it.
var statementWords = []string{"return", "else", "do", "case", "throw", "co_return", "co_await", "not", "and", "or", "__extension__"}

// name judges a word if it may be the C library's function.
func (r *reader) name(tokens []token, i int, function string, inMacro bool) {
	name, previous := libc.Plain(strings.TrimPrefix(tokens[i].text, "__builtin_")), before(tokens, i, 1)
	if previous.is("::") && before(tokens, i, 2).kind == word {
		if owner := before(tokens, i, 2).text; owner != "std" && !slices.Contains(statementWords, owner) {
			name = owner + "::" + name
		}
	}
	if !libc.Matters(name) || previous.is(".") || previous.is("->") || previous.is("##") {
		return
	}
	isCalled := i+1 < len(tokens) && tokens[i+1].is("(")
	// A word in capitals may be a macro that stands for nothing.
	followsType := previous.kind == word && !slices.Contains(statementWords, previous.text) &&
		(function == "" || strings.ToUpper(previous.text) != previous.text)
	switch {
	case followsType && !inMacro, isCalled && function == "" && !r.scope.inInitializer:
	case isCalled:
		r.call(name, tokens[i:], function, previous.is("::"))
	case inMacro || isTaken(tokens, i) && !r.scope.shadows(tokens[i].text):
		r.add(libc.Uses(name, nil), tokens[i], function)
	}
}

// isTaken reports whether a name stands where a value does, and is not itself assigned to or looked into.
func isTaken(tokens []token, i int) bool {
	isAny := func(t token, texts ...string) bool { return slices.ContainsFunc(texts, t.is) }
	return isAny(before(tokens, i, 1), "=", "(", ",", "&", "{", "?", ":", ")", "*", "::", "return") &&
		(i+1 == len(tokens) || isAny(tokens[i+1], ";", ",", ")", "}", ":", "+", "-"))
}

func (r *reader) call(name string, tokens []token, function string, isGlobal bool) {
	written := splitArguments(tokens[1:])
	if r.isCXX && !isGlobal && isNamesake(name, written) {
		return
	}
	judge := libc.Uses
	if name == "syscall" && len(written) > 0 && len(written[0]) == 1 {
		for _, prefix := range []string{"SYS_", "__NR_"} {
			if called, found := strings.CutPrefix(written[0][0].text, prefix); found {
				judge, name, written = libc.SyscallUses, strings.TrimSuffix(called, "32"), written[1:]
				break
			}
		}
	}
	arguments := make([]libc.Argument, len(written))
	for n, tokens := range written {
		arguments[n] = r.argument(tokens)
	}
	r.add(judge(name, arguments), tokens[0], function)
}

// isNamesake tells Qt's connect, and the bind of C++, from the C library's.
func isNamesake(name string, arguments [][]token) bool {
	if name != "connect" && name != "bind" {
		return false
	}
	isMember := func(argument []token) bool {
		return len(argument) > 0 && argument[0].is("SIGNAL") || len(argument) > 2 && argument[0].is("&") && argument[2].is("::")
	}
	return len(arguments) != 3 || slices.ContainsFunc(arguments, isMember)
}
