package lang

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

var hunk = regexp.MustCompile(`(?m)^@@ -\d[\d,]* \+\d`)

// roffDashes undoes what a manual page puts into an option: a backslash before each dash, and spaces of no width.
var roffDashes = strings.NewReplacer(`\-`, "-", `\^`, "", `\|`, "", `\&`, "", `\%`, "")

// Quote returns a line of documentation that has one of some words whole, in troff's fonts too, after the file's name.
// It is empty if there is none.
func Quote(name string, text []byte, words ...string) string {
	text = []byte(roffDashes.Replace(string(text)))
	var present []string
	for _, word := range words {
		if bytes.Contains(text, []byte(word)) { // That is far quicker than a pattern.
			present = append(present, regexp.QuoteMeta(strings.ToValidUTF8(word, "\ufffd")))
		}
	}
	// A patch, whatever it is called, would have a backdoor document itself.
	if present == nil || hunk.Match(text) {
		return ""
	}
	pattern := regexp.MustCompile(`(?m)(^|.{0,100}([^\w\n]|\\f\w))(` + strings.Join(present, "|") + `)($|[^\w\n].{0,100})`)
	if line := pattern.Find(text); line != nil {
		return fmt.Sprintf("%s: %.200q", name, bytes.TrimSpace(line))
	}
	return ""
}
