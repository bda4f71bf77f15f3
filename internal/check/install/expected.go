package install

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"lilygate/internal/run/scriptlog"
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

var expected = func() (table struct {
	Link []link
	Act  []custom
},
) {
	if err := toml.NewDecoder(strings.NewReader(expectedText)).DisallowUnknownFields().Decode(&table); err != nil {
		panic(err) // The file is part of the program.
	}
	return table
}()

// isExpected is never true of a file that is left setuid.
func isExpected(a scriptlog.Act) bool {
	return !a.After.SetsID() && slices.ContainsFunc(expected.Act, func(c custom) bool {
		isByIt := c.Program == nil || !a.ByOwnProgram && c.Program.MatchString(a.Program)
		return isByIt && slices.Contains(c.Verbs, a.Verb) && c.Path.MatchString(a.Subject)
	})
}
