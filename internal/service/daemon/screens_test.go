package daemon

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/control"
)

const (
	watchAll = "sources = ['*']\n"
	// aScreen is a little more than one takes.
	aScreen = 90 * time.Second
)

type grounds = map[string]string

func TestBinariesAreScreenedAsTheyCome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		in := d.install(watchAll)
		in.finds("s390x")
		d.update("long")
		in.after(aScreen)
		d.put("shipped", "ash", "1", "amd64")
		d.put("incoming", "ash", "2")
		d.publish()
		assert.Equal(t, "held waiting", in.after(aScreen)["ash"])
		d.put("incoming", "ash", "2", "amd64")
		d.publish()
		in.after(aScreen)
		assert.Equal(t, []string{"screen long", "full long", "screen ash"}, in.story(), "a campaign keeps no screen waiting")
		assert.Equal(t, grounds{"ash": "passed", "long": "passed"}, in.after(3*time.Hour))

		d.put("incoming", "ash", "2", "amd64", "arm64")
		d.publish()
		assert.Equal(t, "held waiting", in.after(0)["ash"])
		assert.Equal(t, "passed", in.after(aScreen)["ash"])
		d.put("incoming", "ash", "2", "amd64", "arm64", "s390x")
		d.publish()
		assert.Equal(t, "held suspicious", in.after(aScreen)["ash"])
		assert.Equal(t, []string{"full ash", "screen ash", "screen ash"}, in.story())
	})
}

func TestABinNMUOfAShippedVersionIsScreened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		d.put("shipped", "ash", "1", "amd64")
		d.put("incoming", "ash", "1", "amd64", "loong64")
		d.publish()
		in := d.install(watchAll)
		in.finds("+b2")
		assert.Empty(t, in.after(aScreen), "the shipped suite has no such architecture")

		d.put("incoming", "ash", "1", "amd64+b1")
		d.publish()
		assert.Equal(t, grounds{"ash": "held waiting"}, in.after(0))
		assert.Equal(t, grounds{"ash": "passed"}, in.after(aScreen))
		d.migrate("ash")
		assert.Empty(t, in.after(aScreen))

		d.put("incoming", "ash", "1", "amd64+b2")
		d.publish()
		assert.Equal(t, grounds{"ash": "held suspicious"}, in.after(aScreen))
		d.put("incoming", "ash", "2", "amd64")
		d.publish()
		assert.Equal(t, grounds{"ash": "passed"}, in.after(2*time.Hour), "the shipped source is still trusted")
		assert.Equal(t, []string{"screen ash", "screen ash", "screen ash", "full ash"}, in.story())

		account, err := in.reader.Store.Migrations(gate.Period{}, 9)
		require.NoError(t, err)
		require.Len(t, account.Migrations, 1)
		assert.Equal(t, "passed, binaries only", account.Migrations[0].Reason())
	})
}

func TestOnlyAScreenedReleaseIsOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		in := d.install(watchAll)
		commands := in.servers.commands
		_, err := commands.Pause(t.Context(), control.Caller{Name: "admin"}, true)
		require.NoError(t, err)
		d.update("screened", "unscreened")
		in.after(5 * time.Hour)
		for _, which := range []control.Selection{{Name: "*", Depth: "FULL"}, {Name: "unscreened"}} {
			_, err := commands.Cancel(t.Context(), control.Caller{}, which)
			require.NoError(t, err)
		}
		d.start(in, watchAll)
		assert.Empty(t, in.story(), "a pause outlasts the daemon")

		_, err = in.servers.commands.Pause(t.Context(), control.Caller{}, false)
		require.NoError(t, err)
		assert.Equal(t, grounds{"screened": "held waiting", "unscreened": "held waiting"}, in.after(2*time.Hour), "and is no wait")
		assert.Equal(t, grounds{"screened": "overdue", "unscreened": "held waiting"}, in.after(2*time.Hour))

		retried, err := in.servers.commands.Retry(t.Context(), control.Caller{}, control.Selection{Name: "*", State: queue.Cancelled})
		require.NoError(t, err)
		assert.Len(t, retried, 3)
		assert.Equal(t, grounds{"screened": "passed", "unscreened": "passed"}, in.after(3*time.Hour))
	})
}

func TestDayOneHoldsOnlyForAFinding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		names := []string{"named", "left-out", "tampered", "unbuildable"}
		for i := range 30 {
			names = append(names, fmt.Sprint("old", i))
		}
		d.update(names...)
		in := d.install("sources = ['*', 'named']\nexclude = ['left-*']")
		in.finds("tampered")
		find := in.play
		in.play = func(j job.Job, r *report.Report) {
			find(j, r)
			if r.Source == "unbuildable" {
				r.Failures = []report.Failure{{Cause: "it fails"}}
			}
		}
		held := func(all grounds) grounds {
			maps.DeleteFunc(all, func(_, ground string) bool { return !strings.HasPrefix(ground, "held") })
			return all
		}
		assert.NotContains(t, in.after(0), "left-out")
		assert.Equal(t, grounds{"named": "held waiting"}, held(in.after(aScreen)))
		assert.Equal(t, 1, strings.Count(in.journal(), "queued as"), "like events are one line")

		d.update("fresh")
		in.story()
		assert.Equal(t, "held waiting", in.after(time.Second)["fresh"])
		assert.Contains(t, in.story(), "screen fresh")
		assert.Equal(t, grounds{"tampered": "held suspicious"}, held(in.after(270*time.Minute)))
		campaigns := slices.DeleteFunc(in.story(), func(job string) bool { return !strings.HasPrefix(job, "full") })
		assert.Equal(t, []string{"full fresh", "full tampered", "full unbuildable", "full old0"}, campaigns, "what a screen left open goes first")

		in.stop()
		d.update("meanwhile")
		d.start(in, watchAll)
		now := in.after(0)
		assert.Equal(t, []string{"held waiting", "backlog"}, []string{now["meanwhile"], now["left-out"]}, "editing a watch lets no upload by")
	})
}

func TestAWatchChoosesItsDepth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		shallow, deep := d.install(watchAll+"depth = 'Screen'"), d.install(watchAll+"min_ran_share = 0.6")
		d.update("built")
		d.put("incoming", "unbuilt", "1")
		d.put("shipped", "incomparable", "1")
		d.put("incoming", "incomparable", "2", "amd64")
		d.publish()
		assert.Equal(t, grounds{"built": "passed", "unbuilt": "held waiting", "incomparable": "passed"}, shallow.after(9*time.Hour))
		assert.ElementsMatch(t, []string{"screen built", "full incomparable"}, shallow.story())

		assert.Equal(t, "held failed", deep.after(0)["built"])
		assert.Contains(t, deep.journal(), "50% of its changed code ran, and its watch demands 60%")
	})
}

func TestEachMigrationIsRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		d.update("a-run", "b-tampered", "c-screened")
		in := d.install(watchAll)
		in.finds("tampered")
		in.after(150 * time.Minute)
		d.migrate("a-run", "b-tampered", "c-screened")
		in.after(time.Hour)
		halfway := time.Now()
		d.put("incoming", "d-unseen", "1", "amd64")
		d.migrate("d-unseen")
		in.after(time.Hour)

		account, err := in.reader.Store.Migrations(gate.Period{}, 9)
		require.NoError(t, err)
		var got []string
		for _, m := range account.Migrations {
			got = append(got, fmt.Sprint(m.Source, ": ", m.Examination, ", ", m.Reason()))
		}
		assert.Equal(t, []string{
			"d-unseen: unexamined, waiting, shipped while held", "c-screened: screened, backlog", "b-tampered: run, suspicious, shipped while held", "a-run: run, passed",
		}, got)
		assert.Equal(t, "4 migrations: 2 run (50.0%), 1 screened (25.0%), 1 unexamined (25.0%).", account.Sentence())
		assert.Equal(t, 1, account.Migrations[3].Examined.Ran)
		for period, want := range map[gate.Period]int{{Since: halfway}: 1, {Until: halfway}: 3, {Until: halfway.Add(-9 * time.Hour)}: 0} {
			account, err := in.reader.Store.Migrations(period, 0)
			require.NoError(t, err)
			assert.Equal(t, want, account.Total)
		}
		counts, err := in.reader.Store.Migrated()
		require.NoError(t, err)
		assert.Equal(t, account.ByExamination, counts)
	})
}

func TestWhatTheMirrorWithholdsDoesNotPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		d.put("shipped", "other", "1", "arm64")
		d.put("shipped", "ash", "1", "amd64")
		d.publish()
		in := d.install("sources = ['ash']\ndepth = 'screen'\n")
		d.put("incoming", "ash", "1", "amd64", "arm64")
		d.publish()
		in.play = func(_ job.Job, r *report.Report) { r.New.Binaries = r.New.Binaries[:1] }
		assert.Equal(t, grounds{"ash": "held outage"}, in.after(12*time.Hour))

		d.put("incoming", "birch", "1", "arm64")
		d.publish()
		require.NoError(t, os.RemoveAll(d.Path("dists/incoming/main/binary-arm64")))
		_, err := in.gate.Poll(t.Context(), control.Caller{}, struct{}{})
		require.ErrorContains(t, err, "the mirror has lost its index for arm64")

		in.play = func(job.Job, *report.Report) {}
		d.publish()
		assert.Equal(t, grounds{"ash": "passed"}, in.after(3*time.Hour))
		d.put("incoming", "ash", "1", "amd64")
		d.publish()
		assert.Empty(t, in.after(0))
		account, err := in.reader.Store.Migrations(gate.Period{Since: time.Now().Add(-time.Hour)}, 0)
		require.NoError(t, err)
		assert.Zero(t, account.Total, "what is withdrawn has not migrated")
	})
}

func TestTheFirstWatchHasTheSay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDistribution(t)
		d.update("ash", "birch")
		const all = "[[watch]]\nshipped = 'shipped'\nincoming = 'incoming'\ndependents = 0\n" + watchAll
		in := d.install("sources = ['ash']\ndepth = 'screen'\n" + all)
		in.after(30 * time.Minute)
		assert.ElementsMatch(t, []string{"screen ash", "screen birch", "full birch"}, in.story())
		d.put("incoming", "birch", "2", "amd64", "arm64")
		d.publish()
		assert.Equal(t, "held waiting", in.after(0)["birch"], "later binaries are no backlog")
		assert.Equal(t, "backlog", in.after(aScreen)["birch"])

		d.start(in, watchAll)
		d.migrate("birch")
		in.after(0)
		account, err := in.reader.Store.Migrations(gate.Period{}, 0)
		require.NoError(t, err)
		assert.Equal(t, 1, account.Total, "a source that changes hands has not migrated")
	})
}
