package git

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAlternates(f *testing.F) {
	f.Add("# note\n/srv/a/objects\n\n\"../b\\303\\251\"\n\"\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		paths := parseAlternates(text)
		require.LessOrEqual(t, len(paths), strings.Count(text, "\n")+1)
		require.NotContains(t, paths, "")
	})
}
