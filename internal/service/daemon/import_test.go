package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/service/control"
)

func TestADerivativeTrustsOnlyWhatWasSignedForItsBytes(t *testing.T) {
	private, public := fixture.VerdictKeys(t)
	stranger, _ := fixture.VerdictKeys(t)
	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		exporting := func(key string) (*installation, string) {
			dir := t.TempDir()
			in := d.install(fmt.Sprintf("%s[export]\nkey = %q\ndir = %q", watchAll, key, dir))
			in.finds("tampered")
			return in, dir
		}
		parent, verdicts := exporting(private)
		_, forgeries := exporting(stranger)
		d.update("same", "forged", "swapped", "rebuilt", "behind", "tampered")
		parent.after(30 * time.Minute)
		assert.NoDirExists(t, filepath.Join(verdicts, "same"), "nothing is signed while the gate holds it")
		parent.after(9 * time.Hour)
		parent.stop()
		assert.NoDirExists(t, filepath.Join(verdicts, "tampered"))

		only := func(dir, name string) string {
			files, err := filepath.Glob(filepath.Join(dir, name, "*.intoto.json"))
			require.NoError(t, err)
			require.Len(t, files, 1)
			return files[0]
		}
		require.NoError(t, os.Rename(only(forgeries, "forged"), only(verdicts, "forged")))
		genuine, err := os.ReadFile(only(verdicts, "same"))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(only(verdicts, "swapped"), genuine, 0o600))
		d.put("incoming", "rebuilt", "2", "amd64+derivative1")
		d.put("shipped", "behind", "0", "amd64")
		d.publish()

		own := t.TempDir()
		child := d.install(fmt.Sprintf("%sverdicts = %q\nverdicts_key = %q\n[export]\nkey = %q\ndir = %q", watchAll, verdicts, public, stranger, own))
		assert.Equal(t, "passed", child.after(9 * time.Hour)["same"])
		assert.ElementsMatch(t, []string{
			"screen forged", "full forged", "screen swapped", "full swapped", "screen rebuilt",
			"screen behind", "full behind", "screen tampered", "full tampered",
		}, child.story())
		for name, why := range map[string]string{
			"forged": "it is not signed by", "swapped": "it is for other bytes than this source's",
			"rebuilt": "it is for other bytes than this archive's rebuilt", "behind": "it compares with another version",
		} {
			assert.Contains(t, child.journal(), name+" 2: its signed verdict is refused, so it is examined here: "+why)
		}
		assert.Equal(t, 7, strings.Count(child.journal(), "is refused"), "a verdict that is not there is no fault")
		assert.NoDirExists(t, filepath.Join(own, "same"), "it signs only for its own work")

		_, err = child.servers.commands.Retry(t.Context(), control.Caller{}, control.Selection{Name: "same"})
		require.NoError(t, err)
		child.after(2 * time.Hour)
		assert.ElementsMatch(t, []string{"screen same", "full same"}, child.story(), "a retest really runs")
	})
}
