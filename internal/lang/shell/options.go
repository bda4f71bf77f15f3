package shell

import (
	"regexp"
	"slices"
	"strings"
)

// command is a program's arguments, as getopt would see them.
type command struct {
	all      []string
	options  map[string][]string
	operands []string
}

func parseOptions(args []string, rule *rule) command {
	c := command{all: args, options: map[string][]string{}}
	valued := strings.Fields(strings.Join([]string{rule.Valued, rule.Writes, rule.Script, rule.Code, rule.Subject, rule.Skips, rule.Program}, " "))
	for i := 0; i < len(args); i++ {
		arg := args[i]
		// What follows a wrapper's own operands, or a script's name, is not for this program.
		if arg == "--" || rule.Wraps != nil && !isOption(arg) && len(c.operands) >= *rule.Wraps || rule.Interprets && !isOption(arg) && !strings.HasPrefix(arg, "+") {
			if arg == "--" {
				i++
			}
			c.operands = append(c.operands, args[i:]...)
			break
		}
		name, value, hasValue := option(arg, valued)
		switch {
		case name == "" && rule.Interprets: // As in sh +x.
		case name == "":
			c.operands = append(c.operands, arg)
		case hasValue:
			c.options[name] = append(c.options[name], value)
		case slices.Contains(valued, name) && i+1 < len(args):
			i++
			c.options[name] = append(c.options[name], args[i])
		}
	}
	return c
}

func isOption(arg string) bool {
	return len(arg) > 1 && arg[0] == '-'
}

// option returns no name for an operand. Of a cluster such as -sSo, it returns the first letter that takes a value.
func option(arg string, valued []string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(arg, "=")
	switch {
	case hasValue && slices.Contains(valued, name+"="):
		return name + "=", value, true
	case !isOption(arg):
		return "", "", false
	case arg[1] == '-' || slices.Contains(valued, arg):
		return name, value, hasValue
	}
	for i := 1; i < len(arg); i++ {
		if letter := "-" + arg[i:i+1]; slices.Contains(valued, letter) {
			return letter, arg[i+1:], i+1 < len(arg)
		}
	}
	return arg, "", false
}

// subjects returns what a rule's capability is used on. The value of an option that the table lacks passes for an operand.
func (c command) subjects(rule *rule) []string {
	if rule.Gives == "" {
		return nil
	}
	chosen := c.pick(rule.Subject)
	if rule.Addresses {
		isOther := func(arg string) bool { return !urlOrHost.MatchString(arg) }
		if urls := slices.DeleteFunc(slices.Concat(c.operands, chosen), isOther); len(urls) > 0 {
			return append(urls, slices.DeleteFunc(chosen, isNumber)...)
		}
	}
	return []string{strings.Join(chosen, " ")}
}

var urlOrHost = regexp.MustCompile(`://|^[\w-]+(\.[\w-]+)+(:\d+)?(/|$)`)

// isNumber reports one that is too small to be an address.
func isNumber(arg string) bool {
	return len(arg) < len("16777216") && strings.Trim(arg, "0123456789") == ""
}

// pick returns the arguments that some selectors name.
func (c command) pick(selectors string) (picked []string) {
	one := min(1, len(c.operands))
	for selector := range strings.FieldsSeq(selectors) {
		switch selector {
		case "all":
			picked = append(picked, c.operands...)
		case "first":
			picked = append(picked, c.operands[:one]...)
		case "rest":
			picked = append(picked, c.operands[one:]...)
		case "last":
			picked = append(picked, c.operands[len(c.operands)-one:]...)
		case "sources":
			picked = append(picked, c.operands[:len(c.operands)-one]...)
		default:
			picked = append(picked, c.options[selector]...)
		}
	}
	return picked
}
