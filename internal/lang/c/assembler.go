package c

import (
	"slices"
	"strings"

	"lilygate/internal/lang/libc"
	"lilygate/internal/model/capability"
)

// kernelEntries are the instructions that make a system call, on any of the processors.
var kernelEntries = []string{"syscall", "sysenter", "svc", "swi", "ecall", "sc", "scv"}

// inline takes an asm statement, or an attribute that binds a declaration to another symbol.
func (r *reader) inline(tokens []token, function string) {
	tokens = tokens[:min(len(tokens), longestCall)]
	opening := slices.IndexFunc(tokens[:min(len(tokens), 4)], func(t token) bool { return t.is("(") })
	if opening < 0 {
		return
	}
	var code strings.Builder
	for _, t := range r.expand(tokens[opening : opening+closing(tokens[opening:])]) {
		if t.is(":") || t.is("::") {
			break
		}
		if t.kind == text {
			code.WriteString(t.text)
		}
	}
	words, _, err := tokenize([]byte(code.String()), true)
	if err != nil {
		r.add([]capability.Use{{Capability: capability.Unresolved, Via: "asm"}}, tokens[0], function)
	}
	for i := range words {
		r.add(instruction(words, i), tokens[0], function)
	}
}

func (r *reader) assembler(tokens []token) {
	for i, t := range tokens {
		if t.first && t.kind == word && i+1 < len(tokens) && tokens[i+1].is(":") {
			r.scope.function = t.text
		} else {
			r.add(instruction(tokens, i), t, r.scope.function)
		}
	}
}

// instruction judges a word of assembler. A system call's number depends on the processor, and is not worked out.
func instruction(tokens []token, i int) []capability.Use {
	t, previous := tokens[i], before(tokens, i, 1)
	if t.kind == text {
		if use, gives := libc.Mention(t.text); gives {
			return []capability.Use{use}
		}
	}
	if t.kind != word {
		return nil
	}
	mnemonic, hasOperand := strings.ToLower(t.text), i+1 < len(tokens) && !tokens[i+1].first && !tokens[i+1].is(";")
	isFirst := t.first || previous.is(";") || previous.is(":")
	switch {
	case isFirst && mnemonic == "sc" && hasOperand && tokens[i+1].kind != number: // On MIPS it is a store.
		return nil
	case isFirst && slices.Contains(kernelEntries, mnemonic), isFirst && mnemonic == "int" && hasOperand && is0x80(tokens[i+1]):
		return []capability.Use{{Capability: capability.Unresolved, Via: mnemonic}}
	case isFirst && hasOperand, t.is("pause"):
		return nil
	}
	name := strings.TrimPrefix(t.text, "$")
	return libc.Uses(libc.Plain(strings.TrimPrefix(strings.TrimPrefix(name, "SYS_"), "__NR_")), nil)
}

func is0x80(t token) bool {
	n, _ := integer(strings.TrimLeft(t.text, "$"))
	return n == 0x80 || strings.EqualFold(t.text, "80h")
}
