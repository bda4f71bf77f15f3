package install

import (
	_ "embed"
	"regexp"
	"slices"

	"lilygate/internal/run/scriptlog"
	"lilygate/internal/tomlfile"
)

//go:embed expected.toml
var expectedText string

type link struct {
	Path, Target *regexp.Regexp
}

type custom struct {
	Verbs         []scriptlog.Verb
	Path, Program *regexp.Regexp
}

var expected = tomlfile.Embedded[struct {
	Link []link
	Act  []custom
}](expectedText)

// isExpected is never true of a file that is left setuid.
func isExpected(a scriptlog.Act) bool {
	return !a.After.SetsID() && slices.ContainsFunc(expected.Act, func(c custom) bool {
		isByIt := c.Program == nil || !a.ByOwnProgram && c.Program.MatchString(a.Program)
		return isByIt && slices.Contains(c.Verbs, a.Verb) && c.Path.MatchString(a.Subject)
	})
}
