package shell

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
	"lilygate/internal/tomlfile"
)

//go:embed commands.toml
var tableText string

// rule is a row of commands.toml, which describes the fields.
type rule struct {
	Names, Valued   string
	When, Unless    *regexp.Regexp
	Gives           capability.Capability
	Subject         string
	Addresses       bool
	Writes, Removes string
	Into, Skips     string
	Prints          string
	Blind, Saves    bool
	Wraps           *int
	After, Program  string
	Script, Code    string
	Interprets      bool
}

type commandTable struct {
	Command   []*rule
	Variables struct{ Load, Script []string }
	Files     struct {
		Examples     []string
		Disks, Trees *regexp.Regexp
	}
	Sign []struct {
		Gives capability.Capability
		Words *regexp.Regexp
	}

	commands map[string][]*rule
}

var table = loadTable()

func loadTable() *commandTable {
	t := tomlfile.Embedded[*commandTable](tableText)
	t.commands = map[string][]*rule{}
	for _, r := range t.Command {
		for name := range strings.FieldsSeq(r.Names) {
			t.commands[name] = append(t.commands[name], r)
		}
	}
	return t
}

func rulesOf(name string) []*rule {
	if rules := table.commands[name]; rules != nil {
		return rules
	}
	// As python3.13 and nc.openbsd are.
	stem, suffix, _ := strings.Cut(name, ".")
	if suffix == "sh" {
		return nil
	}
	return table.commands[stem]
}

func isGraveCommand(name string) bool {
	return slices.ContainsFunc(table.commands[name], func(r *rule) bool { return r.Gives.IsGrave() && r.When == nil })
}

var origins = map[string]string{"fetched": fetched, "decoded": decoded, "reworked": reworked}

// apply follows a program by the rules for its name.
func (r *reader) apply(name string, args []string) {
	line, printed := flattener.Replace(strings.Join(args[1:], " ")), r.passedOn(name, args[1:])
	blind, spared, wraps := false, []string(nil), false
	for _, rule := range rulesOf(name) {
		r.work += 8 * len(line)
		if rule.When != nil && !rule.When.MatchString(line) || rule.Unless != nil && rule.Unless.MatchString(line) {
			continue
		}
		c := parseOptions(args[1:], rule)
		for _, subject := range c.subjects(rule) {
			r.use(rule.Gives, name, subject)
		}
		if mark := origins[rule.Prints]; mark != "" || rule.Prints == "filtered" && originOf(printed...) == "" {
			printed = values{max(mark, reworked, originOf(printed...))}
		}
		blind, spared = blind || rule.Blind, slices.Concat(spared, c.pick(rule.Skips), r.changeFiles(name, rule, c, printed))
		wraps = r.handOn(name, rule, c) || wraps
	}
	if wraps {
		return
	}
	r.starts(args, false)
	for _, arg := range args[1:] {
		if !blind && !slices.Contains(spared, arg) {
			r.reads(name, beforeFile.ReplaceAllString(arg, "$2"))
		}
	}
	if name != "cat" && name != "tee" {
		printed = values{max(originOf(printed...), unknown)}
	}
	r.print(printed)
}

// beforeFile matches what comes before a file's name in --key=FILE, if=FILE, f=@FILE or -iFILE.
var beforeFile = regexp.MustCompile(`^(-\w|[\w-]+=)?(?:@|<|file://)?(/)`)

// passedOn returns what goes into a program, by its files or else by its standard input.
func (r *reader) passedOn(name string, args []string) values {
	var all []values
	for _, arg := range args {
		if content := r.variables[contentOf+arg]; content != nil && arg != unknown {
			all = append(all, content)
		} else if name == "cat" && !strings.HasPrefix(arg, "-") {
			all = append(all, anything)
		}
	}
	if all == nil || name == "tee" {
		return r.input
	}
	return r.either(all...)
}

// changeFiles returns the arguments that name the files which a command writes or removes.
func (r *reader) changeFiles(name string, rule *rule, c command, content values) []string {
	written, removed := c.pick(rule.Writes), c.pick(rule.Removes)
	for _, file := range removed {
		r.removes(name, file)
	}
	for _, file := range written {
		r.writes(name, file)
		// It may be a folder.
		for _, source := range c.pick(rule.Into) {
			if into := path.Join(file, path.Base(source)); source != file && r.first(file, isSensitive) == "" {
				r.writes(name, into)
			}
		}
	}
	if rule.Saves {
		for _, address := range c.operands {
			if base := path.Base(address); isKnown(base) {
				written = append(written, base, "./"+base)
			}
		}
	}
	if rule.Prints != "" || rule.Saves || rule.Into != "" || name == "tee" {
		r.store(written, content)
	}
	return slices.Concat(c.pick(rule.Writes), removed)
}
