// Package capability owns the one vocabulary in which every check says what code can do. It is pure.
package capability

import (
	_ "embed"
	"slices"
	"strings"

	"lilygate/internal/tomlfile"
)

// Capability is something that code can do beyond computing on its input.
type Capability string

// Each is described in capabilities.toml.
const (
	Exec             Capability = "exec"
	Eval             Capability = "eval"
	Network          Capability = "network"
	Listen           Capability = "listen"
	Socket           Capability = "socket"
	Privilege        Capability = "privilege"
	SetuidFile       Capability = "setuid-file"
	Trace            Capability = "trace"
	Kernel           Capability = "kernel"
	Secret           Capability = "secret"
	SystemWrite      Capability = "system-write"
	Destroy          Capability = "destroy"
	Unresolved       Capability = "unresolved"
	Load             Capability = "load"
	ExecutableMemory Capability = "executable-memory"
	Remove           Capability = "remove"
	Permissions      Capability = "permissions"
	Create           Capability = "create"
	Open             Capability = "open"
	Signal           Capability = "signal"
	Fork             Capability = "fork"
)

//go:embed capabilities.toml
var text string

type definition struct {
	Name      Capability
	Can       string
	Grave     bool
	Functions string
	Syscalls  []struct{ Names, Does string }
}

// Syscall is what the vocabulary says of a system call.
type Syscall struct {
	Capability
	// Does completes "the program ...", and may hold %s for the first argument. Most have none.
	Does string
	// Rank orders system calls by alarm, from 0.
	Rank int
}

type vocabulary struct {
	Capability []definition
	Groups     map[string]int
	Paths      struct{ Secret, System, Private, Public, Access, Run string }

	ranks     map[Capability]int
	functions map[string]Capability
	syscalls  map[string]Syscall
}

var known = load()

func load() *vocabulary {
	v := tomlfile.Embedded[*vocabulary](text)
	v.ranks, v.functions, v.syscalls = map[Capability]int{}, map[string]Capability{}, map[string]Syscall{}
	rank := 0
	for i, d := range v.Capability {
		v.ranks[d.Name] = i
		for function := range strings.FieldsSeq(d.Functions) {
			v.functions[function] = d.Name
		}
		for _, group := range d.Syscalls {
			for name := range strings.FieldsSeq(group.Names) {
				v.syscalls[name] = Syscall{Capability: d.Name, Does: group.Does, Rank: rank}
			}
			rank++
		}
	}
	return v
}

// All lists them, the most alarming first.
func All() []Capability {
	all := make([]Capability, len(known.Capability))
	for i, d := range known.Capability {
		all[i] = d.Name
	}
	return all
}

func (c Capability) definition() definition {
	if i, defined := known.ranks[c]; defined {
		return known.Capability[i]
	}
	return definition{Can: string(c)}
}

// IsGrave reports whether gaining it is a finding.
func (c Capability) IsGrave() bool {
	return c.definition().Grave
}

// Can completes "the new version can ...".
func (c Capability) Can() string {
	return c.definition().Can
}

// Compare puts the more alarming first.
func (c Capability) Compare(other Capability) int {
	return known.ranks[c] - known.ranks[other]
}

// Among reports whether it is one of some.
func (c Capability) Among(some ...Capability) bool {
	return slices.Contains(some, c)
}

// Plain returns a function of the C library by the name that a programmer writes: open for __open64_2.
func Plain(function string) string {
	function = strings.TrimSuffix(strings.TrimPrefix(function, "__"), "_2")
	return strings.TrimSuffix(function, "64")
}

// OfFunction returns what a function of the C library gives, or "".
func OfFunction(name string) Capability {
	return known.functions[Plain(name)]
}

// OfSyscall returns what is known of a system call whatever its arguments, which may be nothing.
func OfSyscall(name string) Syscall {
	return known.syscalls[name]
}
