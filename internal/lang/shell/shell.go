// Package shell owns the reading of shell scripts. It takes every branch of a script, without running any of it, and
// keeps the values that each variable can have. Starting an ordinary program is no use of a capability.
package shell

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
)

const (
	// MaxSize is the largest script that is read. The largest configure scripts have 3 MiB.
	MaxSize = 16 << 20
	// maxDepth is how deeply statements, calls and scripts within scripts may nest.
	maxDepth = 1000
	// maxWork bounds the bytes of text that are worked out for one script.
	maxWork = 1 << 30
	// stepWork is what a statement counts for.
	stepWork = 256
	// maxResults is how many uses, and how many commands, a script may have.
	maxResults = 200_000
)

// The subjects of a use of [capability.Eval]. Text that is computed in any other way has none.
const (
	Fetched = "fetched text"
	Decoded = "decoded text"
)

// Unknown stands for what reading cannot tell, in a subject or in a command's arguments.
const Unknown = "*"

// ErrLimit says that a script is too large, nests too deeply or takes too long to follow.
var ErrLimit = errors.New("the script is past a limit")

// Script is what reading shows, in order of lines.
type Script struct {
	Uses     []capability.Use
	Commands []Command
}

// Command is a program that a script can start, or a file that it sources. Its name is never a function's or a wrapper's.
type Command struct {
	Args []string
	Line int
	// Sourced says that a shell reads Args[0], whatever that file is.
	Sourced bool
}

// Read returns each place at which a script can use a capability. With an error, it returns those that it came to.
func Read(data []byte) ([]capability.Use, error) {
	script, err := Follow(data)
	return script.Uses, err
}

// Follow is [Read] with the script's commands too.
func Follow(data []byte) (Script, error) {
	if len(data) > MaxSize {
		return Script{}, fmt.Errorf("%w: it has more than %d bytes", ErrLimit, MaxSize)
	}
	// A shell drops NUL bytes, and minds no encoding.
	text := strings.ToValidUTF8(string(bytes.ReplaceAll(data, []byte{0}, nil)), "\ufffd")
	// A first line such as #!/usr/bin/env -S sh -c '...' is a command too.
	if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "#!") && strings.Contains(first, "-S") {
		text = strings.Replace(text[len("#!"):], "-S", "", 1)
	}
	found := &results{seen: map[string]bool{}}
	interpreter := lang.Interpreter(data)
	err := newReader(found, interpreter).file(text)
	if strings.Contains(text, "\r") && !errors.Is(err, ErrLimit) {
		// The parser takes CRLF for the end of a line. To a shell CR is a letter, which can end a line's continuation.
		if second := newReader(found, interpreter).file(strings.ReplaceAll(text, "\r", "\ufffd")); errors.Is(second, ErrLimit) {
			err = second
		}
	}
	slices.SortStableFunc(found.Uses, func(a, b capability.Use) int { return a.Line - b.Line })
	slices.SortStableFunc(found.Commands, func(a, b Command) int { return a.Line - b.Line })
	return found.Script, err
}

type results struct {
	Script
	seen map[string]bool
}

func (r *results) isNew(parts ...any) bool {
	key := strings.ReplaceAll(fmt.Sprintln(parts...), "\ufffd", "")
	known := r.seen[key]
	r.seen[key] = true
	return !known
}

// reader is the state of one pass over a script.
type reader struct {
	*scope
	found     *results
	dialects  []syntax.LangVariant
	functions map[string][]*function
	// held names each variable that has held something telling, with that word.
	held map[string]bool

	entry capability.Entry
	calls []string
	// line is the current statement's. It is pinned within text that the script hands to a shell.
	line   int
	pinned bool
	// handedTo is the command that was handed that text.
	handedTo string
	// input is what the current statement can read from its standard input. It isFed by a pipe, or is the script's own.
	input values
	isFed bool

	depth, loops int
	pastLimit    error
}

func newReader(found *results, interpreter string) *reader {
	r := &reader{
		scope: newScope(), found: found, functions: map[string][]*function{}, held: map[string]bool{},
		entry: capability.OnStart, input: anything,
	}
	// The dialect that will run the script comes first, since the same text can mean something else in another.
	switch interpreter {
	case "sh", "dash":
		r.dialects = []syntax.LangVariant{syntax.LangPOSIX, syntax.LangBash}
	case "zsh":
		r.dialects = []syntax.LangVariant{syntax.LangZsh, syntax.LangBash}
	case "":
		r.entry = capability.OnLoad
		fallthrough
	default:
		r.dialects = []syntax.LangVariant{syntax.LangBash, syntax.LangPOSIX, syntax.LangMirBSDKorn, syntax.LangZsh}
	}
	return r
}

func (r *reader) file(text string) error {
	statements, err := r.parse(text)
	r.statements(statements)
	if slices.ContainsFunc(statements, isExit) && r.functions["exit"] == nil && r.variables[aliasOf+"exit"] == nil {
		err = nil // What follows is data, as in a self-extracting archive.
	}
	r.entry = capability.OnCall
	for pending := true; pending; {
		pending = false
		for _, name := range slices.Sorted(maps.Keys(r.functions)) {
			for _, f := range r.functions[name] {
				if !f.called {
					pending = true
					r.maybe(func() { r.invoke(f, anything) })
				}
			}
		}
	}
	return cmp.Or(r.pastLimit, err)
}

// enter reports whether there is room for one more step. If there is, the caller lowers the depth when it is done.
func (r *reader) enter() bool {
	r.work += stepWork
	switch {
	case r.pastLimit != nil:
	case r.depth >= maxDepth:
		r.pastLimit = fmt.Errorf("%w: it nests more than %d deep", ErrLimit, maxDepth)
	case r.work > maxWork || len(r.found.seen) > maxResults:
		r.pastLimit = fmt.Errorf("%w: it has too many ways to follow", ErrLimit)
	default:
		r.depth++
	}
	return r.pastLimit == nil
}

func (r *reader) use(c capability.Capability, via, subject string) {
	via, subject = show(via), show(subject)
	if r.found.isNew(c, via, subject, r.line) {
		use := capability.Use{Capability: c, Via: via, Subject: subject, Path: slices.Clone(r.calls), Entry: r.entry, Line: r.line}
		r.found.Uses = append(r.found.Uses, use)
	}
}

// maxArguments is how many of a command's are kept.
const maxArguments = 32

func (r *reader) starts(args []string, sourced bool) {
	shown := make([]string, min(len(args), maxArguments))
	for i := range shown {
		shown[i] = show(args[i])
	}
	if r.found.isNew(shown, sourced, r.line) {
		r.found.Commands = append(r.found.Commands, Command{Args: shown, Line: r.line, Sourced: sourced})
	}
}
