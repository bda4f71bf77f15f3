package shell

import (
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

// handOn follows what a program runs in its turn. It reports whether that is all that the program does.
func (r *reader) handOn(name string, rule *rule, c command) bool {
	scripts := c.pick(rule.Script)
	for _, text := range scripts {
		r.handOver(name, text, c.pick("rest"))
	}
	for _, text := range c.pick(rule.Code) {
		r.foreign(name, text)
	}
	for _, program := range c.pick(rule.Program) {
		var args []string
		if i := slices.Index(c.all, "--"); i >= 0 {
			args = c.all[i+1:]
		}
		r.subshell(func() { r.execute(append([]string{program}, args...)) })
	}
	for i, arg := range c.all {
		if slices.Contains(strings.Fields(rule.After), arg) {
			inner := c.all[i+1:]
			if end := slices.IndexFunc(inner, func(a string) bool { return a == ";" || a == "+" }); end >= 0 {
				inner = inner[:end]
			}
			r.subshell(func() { r.execute(inner) })
		}
	}
	switch {
	case scripts != nil:
		return true
	case rule.Interprets && c.pick(rule.Code) == nil:
		return r.interpret(name, rule, c)
	case rule.Wraps != nil && len(c.operands) > *rule.Wraps:
		r.unwrap(name, c.operands[*rule.Wraps:])
		return true
	default:
		return false
	}
}

func (r *reader) unwrap(name string, args []string) {
	for len(args) > 0 && (assignment.MatchString(args[0]) || args[0] == "-" || args[0] == "--") {
		r.subshell(func() { r.declareWord("", args[0]) })
		args = args[1:]
	}
	if name != "xargs" || len(args) == 0 {
		r.execute(args)
		return
	}
	for _, text := range r.input {
		added := slices.Concat(args, strings.Fields(text))
		if slices.ContainsFunc(args, func(a string) bool { return strings.Contains(a, "{}") }) {
			added = values(args).each(func(a string) string { return strings.ReplaceAll(a, "{}", strings.TrimSpace(text)) })
		}
		r.subshell(func() {
			input := r.input
			r.input = anything
			r.execute(added)
			r.input = input
		})
	}
}

// interpret follows an interpreter that takes its program from a file, or from its standard input.
func (r *reader) interpret(name string, rule *rule, c command) (isShell bool) {
	isShell = rule.Code == ""
	file := "-"
	if len(c.operands) > 0 && (!isShell || !slices.Contains(c.all, "-s")) {
		file = c.operands[0]
	}
	if isShell && file != "-" {
		r.starts(c.operands, true)
		r.reads(name, file)
	}
	programs, input := r.programIn(file), r.input
	r.input = anything
	for _, text := range programs {
		switch {
		case file == "-" && !r.isFed && text == unknown:
		case isShell:
			r.handOver(name, text, append([]string{file}, c.pick("rest")...))
		case text == unknown:
			r.evaluates(name, unknown)
		default:
			r.foreign(name, text)
		}
	}
	r.input = input
	return isShell
}

var absolutePath = regexp.MustCompile(`/[\w./-]+`)

// foreign goes by the words of a program in another language, which is too short to be a file of its own.
func (r *reader) foreign(via, text string) {
	r.work += 64 * len(text)
	if origin := originOf(text); origin > reworked || text == origin && origin != "" {
		r.evaluates(via, origin)
	}
	for _, sign := range table.Sign {
		if word := sign.Words.FindString(text); word != "" {
			r.use(sign.Gives, via, word)
		}
	}
	for _, name := range absolutePath.FindAllString(text, -1) {
		if capability.GrantsAccess(name) {
			r.use(capability.SystemWrite, via, name)
		} else {
			r.reads(via, name)
		}
	}
}
