// Package libc says what a call of a C function can do, given what is known of its arguments. Machine code and C
// source are both judged by it. It is pure.
package libc

import (
	_ "embed"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
	"lilygate/internal/tomlfile"
)

//go:embed calls.toml
var text string

type call struct {
	Rule, Names     string
	Subject, Detail *int
}

type table struct {
	NeverReturn string `toml:"never_return"`
	Writes      map[string]int
	Call        []call

	calls       map[string]call
	neverReturn map[string]bool
}

var known = load()

func load() *table {
	t := tomlfile.Embedded[*table](text)
	t.calls, t.neverReturn = map[string]call{}, map[string]bool{}
	for _, c := range t.Call {
		for name := range strings.FieldsSeq(c.Names) {
			t.calls[name] = c
		}
	}
	for name := range strings.FieldsSeq(t.NeverReturn) {
		t.neverReturn[name] = true
	}
	return t
}

// Argument is all that one may be.
type Argument struct {
	Numbers []uint64
	// Texts are the strings that it may point to, and Families those of the socket addresses.
	Texts    []string
	Families []uint64
	// Computed says that it may also be anything else.
	Computed bool
}

// Plain returns a function by the name that a programmer writes: system for __libc_system, open for __open64_2.
func Plain(symbol string) string {
	name, _, _ := strings.Cut(symbol, "@")
	if strings.HasPrefix(name, "_") {
		name = strings.TrimLeft(name, "_")
		for _, prefix := range []string{"GI_", "__", "libc_", "IO_", "new_"} {
			name = strings.TrimPrefix(name, prefix)
		}
		for _, suffix := range []string{"_chk", "_nocancel", "_time64"} {
			name = strings.TrimSuffix(name, suffix)
		}
	}
	return capability.Plain(name)
}

// Matters reports whether a function, by its plain name, may give a capability.
func Matters(name string) bool {
	_, ruled := known.calls[name]
	return ruled || capability.OfFunction(name) != ""
}

// Reads returns which of a function's arguments decide what it can do.
func Reads(name string) []int {
	var read []int
	for _, n := range []*int{known.calls[name].Subject, known.calls[name].Detail} {
		if n != nil {
			read = append(read, *n)
		}
	}
	return read
}

// Uses returns what a call can do. Arguments that are missing count as computed.
func Uses(name string, arguments []Argument) []capability.Use {
	c := known.calls[name]
	j := judgement{name: name, subject: pick(arguments, c.Subject), detail: pick(arguments, c.Detail)}
	if rule := rules[c.Rule]; rule != nil {
		rule(&j)
	} else {
		j.add(j.usual(), "")
	}
	return j.uses
}

// SyscallUses is Uses for a system call that is made without its function.
func SyscallUses(name string, arguments []Argument) []capability.Use {
	uses := Uses(name, arguments)
	for i := range uses {
		uses[i].Via = rawPrefix + name
	}
	return uses
}

const rawPrefix = "syscall "

func pick(arguments []Argument, n *int) Argument {
	if n == nil || *n >= len(arguments) {
		return Argument{Computed: true}
	}
	return arguments[*n]
}

// Calls answers for imported functions by their symbols.
type Calls struct{}

// Returns reports whether one may return.
func (Calls) Returns(symbol string) bool {
	return !known.neverReturn[strings.TrimLeft(symbol, "_")]
}

// Writes returns which argument is a buffer that it fills, and which the text or format that it fills it from.
func (Calls) Writes(symbol string) (buffer, text int, writes bool) {
	text, writes = known.Writes[symbol]
	return 0, text, writes
}

type judgement struct {
	name            string
	subject, detail Argument
	uses            []capability.Use
}

// usual returns what the function gives whatever its arguments.
func (j *judgement) usual() capability.Capability {
	if c := capability.OfFunction(j.name); c != "" {
		return c
	}
	return capability.OfSyscall(j.name).Capability
}

func (j *judgement) add(c capability.Capability, subject string) {
	isSame := func(u capability.Use) bool { return u.Capability == c && u.Subject == subject }
	if c != "" && !slices.ContainsFunc(j.uses, isSame) {
		j.uses = append(j.uses, capability.Use{Capability: c, Via: j.name, Subject: subject})
	}
}
