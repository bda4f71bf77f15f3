package diff

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/annotate"
)

func TestTheWholeDifferenceIsReadWithinItsAllowance(t *testing.T) {
	dir := t.TempDir()
	for name, words := range map[string]string{
		"old/edited": "a b c d e f g h i j k l m n o p q r s t u v", "new/edited": "A b c d e f g h i j k l t u v",
		"old/gone": "a", "new/added": "a b c d e f",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(words, " ", "\n")+"\n"), 0o600))
	}
	spell := func(text annotate.Text) (words string) {
		for _, hunk := range text.Hunks {
			for _, row := range hunk {
				words += map[bool]string{true: "+"}[row.Old == 0] + map[bool]string{true: "-"}[row.New == 0] + row.Text
			}
			words += " "
		}
		return fmt.Sprint(words, text.Added, text.Cut)
	}
	for a, want := range map[allowance][2]string{
		wholeAllowance: {"-a+Abcd jkl-m-n-o-p-q-r-stuv false false", "+a+b+c+d+e+f true false"},
		{files: 9, rows: 99, rowsOfOne: 4, bytes: 99}:  {"-a+Abcd false true", "+a+b+c+d true true"},
		{files: 9, rows: 20, rowsOfOne: 99, bytes: 99}: {"-a+Abcd jkl-m-n-o-p-q-r-stuv false false", "+a+b true true"},
		{files: 9, rows: 99, rowsOfOne: 99, bytes: 1}:  {"-a false true", "false false"},
		{files: 1, rows: 99, rowsOfOne: 4, bytes: 99}:  {"-a+Abcd false true", "false false"},
	} {
		whole, err := a.read(t.Context(), filepath.Join(dir, "old"), filepath.Join(dir, "new"), []string{"edited", "added"})
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{spell(whole.Texts["edited"]), spell(whole.Texts["added"])}, a)
		assert.Equal(t, []string{"gone"}, whole.Removed)
	}
}
