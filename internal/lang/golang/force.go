package golang

import (
	"embed"
	"fmt"
	"path"

	"lilygate/internal/lang"
)

//go:embed force fuzz/lilygate-testing.go.in
var forceScripts embed.FS

// Compiler makes a program of each package.
var Compiler = lang.Compiler{
	Language: "Go",
	Package:  "golang-go",
	Scripts:  forceScripts,
	Unit: func(installed string) string {
		if packageOf(installed) == "" {
			return ""
		}
		return path.Dir(installed)
	},
	Mark: "lilygateMark(%q); ",
	Open: "lilygateTurn(%q, bool(", Close: "))",
	Entries: func(key, class, function string, _ int) []string {
		if class != "" {
			function = "(*" + class + ")." + function
		}
		return []string{fmt.Sprintf("func init() { lilygateOffer(%q, %s) }", key, function)}
	},
}
