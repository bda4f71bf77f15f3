package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/policy/gate"
	"lilygate/internal/service/plan"
	"lilygate/internal/service/watch"
)

const watchSid = `suite.sid.check_valid_until = false
suite.forky.check_valid_until = false
[[watch]]
sources = ["*"]
incoming = "sid"
shipped = "forky"
`

// BenchmarkPlan plans for all of sid from an empty state directory, so it downloads each index.
func BenchmarkPlan(b *testing.B) {
	path := filepath.Join(b.TempDir(), "lilygate.toml")
	require.NoError(b, os.WriteFile(path, []byte("state_dir = 'state'\n"+watchSid), 0o600))
	setup, err := watch.Load(path)
	require.NoError(b, err)
	for b.Loop() {
		p, err := plan.Make(b.Context(), setup)
		require.NoError(b, err)
		fmt.Printf("%d candidates, %d held, %v by depth: %+v\n", p.Candidates, p.Held, p.ByDepth, p.Cost)
		assert.NoDirExists(b, setup.StateDir)
	}
}

// BenchmarkDayOne gives the real daemon the real indexes of sid and forky. Its screens and campaigns are simulated,
// and take a minute and an hour by the real clock. While the backlog is screened, an upload arrives in another archive.
func BenchmarkDayOne(b *testing.B) {
	for b.Loop() {
		other := archivetest.New(b)
		other.Publish("incoming")
		other.Publish("shipped")
		in := &installation{t: b, dir: b.TempDir(), stop: func() {}}
		in.finds("")
		require.NoError(b, os.Mkdir(filepath.Join(in.dir, "state"), 0o700))
		require.NoError(b, os.Symlink(fixture.Cache(b, "blobs"), filepath.Join(in.dir, "state", "blobs")))
		began := time.Now()
		in.start(fmt.Sprintf(`suite.shipped = {uri = %q, keyring = %q}
			suite.incoming = {uri = %[1]q, keyring = %[2]q}
			%[3]s[[watch]]
			sources = ["*"]
			incoming = "incoming"
			shipped = "shipped"
			schedule = "@every 10s"`, other.URI, other.Keyring, watchSid))
		await := func(words string) {
			isSaid := func() bool { return strings.Contains(in.journal(), words) }
			require.Eventually(b, isSaid, 20*time.Minute, 100*time.Millisecond, words)
		}
		await("screening against")
		fmt.Printf("The first screen began after %.0f s.\n", time.Since(began).Seconds())

		// A change in sid has it paired again, which an upload there would wait for.
		began = time.Now()
		require.NoError(b, in.gate.poller.Forget(in.setup().Routes()[0]))
		require.NoError(b, in.gate.poller.Current(b.Context(), in.setup()))
		fmt.Printf("Polling sid again took %.0f s.\n", time.Since(began).Seconds())
		other.PublishRelease("incoming", archivetest.Release{
			Sources:  []string{archivetest.WriteSource(b, "fresh", "1", nil)},
			Binaries: []archivetest.Binary{{Name: "fresh", Version: "1", Architecture: "amd64"}},
		})
		await("fresh 1: suspicious")
		fmt.Printf("With that, a new upload was screened after %.0f s.\n", time.Since(began).Seconds())

		rulings, err := in.gate.Desk().Ask("", "")
		require.NoError(b, err)
		status, err := in.reporter.Progress()
		require.NoError(b, err)
		grounds := map[string]int{}
		for _, r := range rulings {
			grounds[fmt.Sprint(r.Ground, map[bool]string{true: " (held)"}[r.Held])]++
		}
		fmt.Printf("%d candidates: %v. %d screens and %v in all are pending. The journal has %d lines.\n",
			len(rulings), grounds, status.PendingScreens, status.Pending, strings.Count(in.journal(), "\n"))
		assert.Empty(b, slices.DeleteFunc(rulings, func(r gate.Ruling) bool { return !r.Held || r.Ground == gate.Suspicious }))
		in.stop()
	}
}
