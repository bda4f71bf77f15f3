package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Named lists the first few of some names.
func Named(calls []string) string {
	if len(calls) > maxCallsNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(calls[:maxCallsNamed], ", "), len(calls)-maxCallsNamed)
	}
	return strings.Join(calls, ", ")
}

// Count writes a number with its thousands set apart.
func Count[N int | int64](n N) string {
	return humanize.Comma(int64(n))
}

// Counted writes a number with its noun, in the singular or the plural.
func Counted(n int, noun string) string {
	if noun == "corpus" {
		return Count(n) + " " + english.PluralWord(n, noun, "corpora")
	}
	return Count(n) + " " + english.PluralWord(n, noun, "")
}

// Printable spells out every character that a terminal would act on or hide:
// controls, invalid bytes, and bidirectional and zero-width marks.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(r) && r != utf8.RuneError && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			out.WriteRune(r)
		} else {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return out.String()
}

// OneLine makes one printable line of a message.
func OneLine(text string) string {
	return Printable(strings.ReplaceAll(strings.TrimSpace(text), "\n", "; "))
}
