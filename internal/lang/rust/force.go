package rust

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/lang"
)

//go:embed force
var forceScripts embed.FS

// Compiler makes a program of each crate, with its default features.
var Compiler = lang.Compiler{
	Language: "Rust",
	Package:  "cargo",
	Scripts:  forceScripts,
	Unit: func(installed string) string {
		if fileOf(installed) == "" {
			return ""
		}
		return strings.TrimSuffix(installed, "/"+fileOf(installed))
	},
	Mark: "lilygate::mark(%q); ",
	Open: "lilygate::turn(%q, ", Close: ")",
	Entries: entriesOf,
}

// entriesOf guesses whether a method has a receiver, and what would do for a last parameter whose type is generic.
func entriesOf(key, class, function string, parameters int) (entries []string) {
	const madeUp = "lilygate::any()"
	firsts, lasts := [][]string{nil}, []string{madeUp}
	if class != "" {
		function, firsts = class+"::"+function, append(firsts, []string{madeUp})
	}
	if parameters > 0 {
		lasts = append(lasts, `"sample"`, `&b"sample"[..]`)
	}
	for _, first := range firsts {
		for _, last := range lasts {
			arguments := slices.Concat(first, slices.Repeat([]string{madeUp}, parameters))
			if parameters > 0 {
				arguments[len(arguments)-1] = last
			}
			entries = append(entries, fmt.Sprintf("lilygate::offer!(%q, %s(%s));", key, function, strings.Join(arguments, ", ")))
		}
	}
	return entries
}
