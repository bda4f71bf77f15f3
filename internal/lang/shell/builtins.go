package shell

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// builtin follows a command that changes the shell's own state, and reports whether it is one.
func (r *reader) builtin(name string, args []string) bool {
	switch name {
	case "eval":
		r.script(name, strings.Join(args, " "))
	case "trap":
		if len(args) > 1 {
			r.subshell(func() { r.script(name, operands(args)[0]) })
		}
	case ".", "source":
		r.source(name, operands(args))
	case "alias":
		r.alias(args)
	case "export", "local", "readonly", "declare", "typeset":
		for _, word := range args {
			r.declareWord(name, word)
		}
	case "read", "mapfile", "readarray":
		r.read(args)
	case "set":
		if len(args) == 0 {
			r.print(anything)
		}
		if i := slices.IndexFunc(args, func(a string) bool { return a == "--" || strings.IndexAny(a, "-+") != 0 }); i == 0 || i > 0 && args[i] == "--" {
			r.set(arguments, values{listOf(operands(args[i:]))})
		}
	case "shift":
		r.shift(args)
	case "cd", "pushd":
		r.set("PWD", r.either(r.places(operands(append(args, home))[0])))
	case "return", "break", "continue":
		r.mayHaveLeft = true
	case "unset", "getopts":
		for _, variable := range slices.DeleteFunc(slices.Clone(args), func(a string) bool { return !syntax.ValidName(a) }) {
			r.put(variable, r.either(r.get(variable), anything))
		}
	default:
		return r.prints(name, args)
	}
	return true
}

// operands leaves out the options at the start. It returns one word at least.
func operands(args []string) []string {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		last := args[0] == "--"
		if args = args[1:]; last {
			break
		}
	}
	if len(args) == 0 {
		return []string{""}
	}
	return args
}

func (r *reader) alias(args []string) {
	for _, word := range args {
		if name, text, defines := strings.Cut(word, "="); defines {
			r.put(aliasOf+name, values{text})
			r.subshell(func() { r.expandAlias(name, text, anything) })
		}
	}
}

func (r *reader) source(via string, args []string) {
	r.starts(args, true)
	r.reads(via, args[0])
	for _, text := range r.programIn(args[0]) {
		r.maybe(func() { r.script(via, text) })
	}
}

// programIn returns what a file that is run can hold, unless that is only what it held before the script began.
func (r *reader) programIn(name string) values {
	if name == "-" || name == "/dev/stdin" || name == "/dev/fd/0" || name == "/proc/self/fd/0" {
		return r.input
	}
	isPipe := strings.HasPrefix(name, "/dev/fd/")
	return slices.DeleteFunc(slices.Clone(r.variables[contentOf+name]), func(text string) bool { return !isPipe && text == unknown })
}

func (r *reader) read(args []string) {
	var pieces values
	for _, text := range r.input {
		pieces = slices.Concat(pieces, strings.Split(text, "\n"), strings.Fields(text))
	}
	for _, name := range append(slices.Clone(args), "REPLY") {
		if syntax.ValidName(name) {
			r.set(name, r.either(pieces))
		}
	}
}

func (r *reader) shift(args []string) {
	count, err := strconv.Atoi(operands(append(args, "1"))[0])
	var shifted values
	for _, list := range r.get(arguments) {
		all := fields(list)
		// What is unknown may be any number of arguments, and a loop may shift any number of times.
		for n := range len(all) + 1 {
			if n == count || n > 0 && (err != nil || r.loops > 0) || n < len(all) && n < count && all[n] == unknown {
				shifted = append(shifted, listOf(all[n:]))
			}
		}
	}
	if shifted == nil {
		shifted = anything
	}
	r.set(arguments, r.either(shifted))
}

// prints follows a command that does nothing but print what its arguments tell, and reports whether it is one.
func (r *reader) prints(name string, args []string) bool {
	switch first := operands(args)[0]; path.Base(name) {
	case "echo":
		// dash's knows escapes, with or without -e.
		text := strings.Join(operands(args), " ")
		r.print(r.either(values{text + "\n", format("%b\n", []string{text})}))
	case "printf":
		if len(args) > 2 && args[0] == "-v" && syntax.ValidName(args[1]) {
			r.setVariable(args[1], values{format(args[2], args[3:])})
		} else {
			r.print(values{format(first, operands(args)[1:])})
		}
	case "which", "type":
		r.print(values{first})
	case "command":
		if len(args) == 0 || !strings.EqualFold(args[0], "-v") && args[0] != "-pv" {
			return false
		}
		r.print(values{first})
	case "basename":
		r.print(values{path.Base(first)})
	case "dirname":
		r.print(values{cmp.Or(originOf(path.Base(first)), path.Dir(first))})
	case "readlink", "realpath":
		r.print(r.either(values{first}, anything))
	case "mktemp", "tempfile":
		r.print(values{"/tmp/" + unknown + strconv.Itoa(r.line)})
	case ":", "true", "false", "test", "[", "[[", "exit", "umask", "wait", "popd":
	default:
		return false
	}
	return true
}

func format(pattern string, args []string) string {
	var out strings.Builder
	for out.Len() <= maxText {
		text, used, err := expand.Format(&expand.Config{}, pattern, append([]string{}, args...))
		if err != nil {
			return max(originOf(pattern), originOf(args...), unknown)
		}
		out.WriteString(text)
		if args = args[min(used, len(args)):]; used == 0 || len(args) == 0 {
			break
		}
	}
	return out.String()
}
