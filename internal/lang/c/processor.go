package c

import (
	"slices"
	"strings"
	"unicode"
)

// NamesProcessor reports whether a path, or a line of a build file, has a processor's name among its words.
func NamesProcessor(text string) bool {
	isApart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(text), isApart), func(word string) bool {
		return slices.Contains(systems.processors, word) || slices.Contains(systems.processors, strings.TrimRight(word, "0123456789"))
	})
}
