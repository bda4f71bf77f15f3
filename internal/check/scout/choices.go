package scout

import (
	"regexp"
	"slices"
	"strings"
)

// maxChoices is how many values are tried for one option, and maxAllChoices for a program's options together.
const maxChoices, maxAllChoices = 64, 400

var (
	// heading matches a line with which the description of an option begins.
	heading = regexp.MustCompile(`^\s*--?[A-Za-z0-9]`)
	word    = regexp.MustCompile(`[A-Za-z]\w*([+.-]\w+)*`)
)

// readChoices returns each option that takes a value with the values that its description may name. Those are
// the words that the code compares something with, and capital letters. One can select a whole back end.
func readChoices(text string, isCompared map[string]bool) (choices [][]string) {
	var names []string
	values := map[string][]string{}
	current := ""
	for line := range strings.Lines(text) {
		if heading.MatchString(line) {
			if current = valuedOption(line); current != "" && values[current] == nil {
				names, values[current] = append(names, current), []string{"2"}
			}
			line = option.ReplaceAllString(line, " $3")
		}
		for _, value := range word.FindAllString(line, -1) {
			isLetter := len(value) == 1 && value == strings.ToUpper(value)
			if known := values[current]; current != "" && len(known) < maxChoices && (isLetter || isCompared[value]) && !slices.Contains(known, value) {
				values[current] = append(known, value)
			}
		}
	}
	for _, name := range names {
		for _, value := range values[name] {
			choices = append(choices, strings.Fields(name+value))
		}
	}
	return spread(choices, maxAllChoices)
}

// valuedOption returns the option of a heading as it stands before its value, or "" if it takes none.
func valuedOption(line string) string {
	for _, match := range option.FindAllStringSubmatch(line, -1) {
		switch name, operand := match[1], match[3]; {
		case operand == "" || ends.MatchString(name):
		case match[2] == "=":
			return name + "="
		default:
			return name + " "
		}
	}
	return ""
}
