package git

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzFirstStanza(f *testing.F) {
	f.Add("# note\n\nSource: a\n# note\nBuild-Depends: b,\n c\n \nPackage: a\n")
	f.Fuzz(func(t *testing.T, control string) {
		for line := range strings.Lines(firstStanza([]byte(control))) {
			assert.Contains(t, control, line)
			assert.NotRegexp(t, `^(#|\s*$)`, line)
		}
	})
}
