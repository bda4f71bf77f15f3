package screen

import (
	"bytes"
	"io/fs"
	"maps"
	"regexp"
	"slices"

	"lilygate/internal/lang"
	"lilygate/internal/model/change"
)

// maxExpansions is through how many macros a call is followed to the code that makes it.
const maxExpansions = 4

var definition = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)`)

func isMacroIn(data []byte, name string) bool {
	return slices.ContainsFunc(definition.FindAllSubmatch(data, -1), func(found [][]byte) bool { return string(found[1]) == name })
}

// expansions returns the changed lines of C that use some macros, or a changed macro that does.
func expansions(tree fs.FS, changed change.Change, macros []string) (lines []change.Line) {
	for depth := 0; depth < maxExpansions && len(macros) > 0; depth++ {
		var outer []string
		for _, name := range slices.Sorted(maps.Keys(changed.Ranges)) {
			if lang.Identify(name, false, nil) != lang.C {
				continue
			}
			data, _ := fs.ReadFile(tree, name) // A finding only lacks these lines then.
			for i, text := range slices.Collect(bytes.Lines(data)) {
				if !changed.Has(name, i+1) || !mentions(text, macros) || len(lines)+len(outer) >= maxMentions {
					continue
				}
				if defined := definition.FindSubmatch(text); defined == nil {
					lines = append(lines, change.Line{File: name, Number: i + 1})
				} else if !slices.Contains(macros, string(defined[1])) {
					outer = append(outer, string(defined[1]))
				}
			}
		}
		macros = outer
	}
	return lines
}
