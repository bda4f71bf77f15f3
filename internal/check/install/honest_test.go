package install

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
)

var (
	seed      = flag.Uint64("seed", 2, "draw the updates with this seed; the rules were tuned on 1")
	draws     = flag.Int("updates", 40, "install this many updates whose scripts need running")
	suites    = flag.String("suites", "bookworm,trixie", "draw updates from the first suite to the second")
	only      = flag.String("sources", "", "draw only from these sources, with commas between them")
	intricate = flag.Bool("intricate", false, "pass over updates whose scripts are all boilerplate")
)

// maxDrawnSize is the most that the .debs of a drawn release may take.
const maxDrawnSize = 30 << 20

// BenchmarkHonestInstall checks real updates, and lists each that is held. It also judges each as if it were a new source.
func BenchmarkHonestInstall(b *testing.B) {
	from, to, _ := strings.Cut(*suites, ",")
	w := fixture.Workshop(b)
	older, newer := openShelf(b, w, from), openShelf(b, w, to)
	for b.Loop() {
		var seconds []float64
		held, heldAlone, skipped := 0, 0, 0
		for _, u := range fixture.Updates(b, from, to, *seed) {
			if len(seconds) == *draws || *only != "" && !slices.Contains(strings.Split(*only, ","), u.Source) {
				continue
			}
			builds := check.Builds{Workshop: w, New: newer.side(b, u.Source)}
			if builds.New == nil {
				continue
			}
			c, err := newCycle(b.Context(), builds)
			require.NoError(b, err)
			if len(c.systems()) == 0 || *intricate && c.all.isPlain() {
				skipped++
				continue
			}
			if builds.Old = older.side(b, u.Source); builds.Old == nil {
				continue
			}
			began := cpuTime()
			actions, e := compare(b.Context(), builds)
			if len(e.Rows.Files)+len(e.Failures)+len(e.Notes) == 0 {
				skipped++
				continue
			}
			seconds = append(seconds, (cpuTime() - began).Seconds())
			fmt.Printf("== %s, %.1f s\n%s", u.Source, seconds[len(seconds)-1], describe(actions, e))
			for _, failure := range e.Failures {
				fmt.Println(failure.Tail)
			}
			held += min(1, len(actions)+len(e.Failures))
			heldAlone += min(1, alone(b, builds))
		}
		require.NotEmpty(b, seconds)
		slices.Sort(seconds)
		fmt.Printf("%d of %d are held, and %d would be as new sources. %d more needed no run.\n", held, len(seconds), heldAlone, skipped)
		b.ReportMetric(seconds[len(seconds)/2], "median-cpu-s")
		b.ReportMetric(seconds[len(seconds)-1], "most-cpu-s")
		assert.LessOrEqual(b, held, 1+len(seconds)/20)
	}
}

// alone counts what NEW would be held for with nothing to compare it with. It takes the upgrade's records from the cache.
func alone(b *testing.B, builds check.Builds) int {
	b.Helper()
	c, err := newCycle(b.Context(), builds)
	require.NoError(b, err)
	var e check.Evidence
	o := c.runAll(b.Context(), c.systems())
	held, _ := news(o.actions, nil, false)
	weighFaults(&e, o, outcome{}, nil)
	for _, a := range held {
		fmt.Printf("alone: %s\n", a.Clause())
	}
	for _, failure := range e.Failures {
		fmt.Printf("alone: %s\n%s\n", failure.Cause, failure.Tail)
	}
	return len(held) + len(e.Failures)
}

func cpuTime() (sum time.Duration) {
	for _, who := range []int{unix.RUSAGE_SELF, unix.RUSAGE_CHILDREN} {
		var usage unix.Rusage
		_ = unix.Getrusage(who, &usage) // The arguments are valid.
		sum += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return sum
}

type shelf struct {
	workshop *chroot.Workshop
	snapshot *dists.Snapshot
	base     chroot.Chroot
	here     string
}

func openShelf(b *testing.B, w *chroot.Workshop, suite string) shelf {
	b.Helper()
	s := shelf{workshop: w, snapshot: fixture.Snapshot(b, w, suite)}
	var err error
	s.base, err = w.Base(b.Context(), s.snapshot, "")
	fixture.MustBuild(b, err)
	s.here, err = archive.HostArchitecture(b.Context())
	require.NoError(b, err)
	_, _, err = cycle{side: &check.Side{Builder: build.Builder{Workshop: w, Base: s.base}}}.furnished(b.Context())
	require.NoError(b, err)
	return s
}

// side returns nil unless the mirror serves all binary packages of a source's latest version, and they are small enough.
func (s shelf) side(b *testing.B, name string) *check.Side {
	b.Helper()
	listed, _ := s.workshop.Archive.Binaries(b.Context(), s.snapshot, name) // Another architecture's index may be missing.
	listed = slices.DeleteFunc(listed, func(d archive.Binary) bool { return d.Architecture != "all" && d.Architecture != s.here })
	var size int64
	version := ""
	for _, binary := range listed {
		size, version = size+binary.Size, slices.MaxFunc([]string{version, binary.SourceVersion}, source.Compare)
	}
	if size == 0 || size > maxDrawnSize {
		return nil
	}
	debs, err := s.workshop.Archive.FetchBinaries(b.Context(), s.snapshot, listed, version)
	if err != nil {
		return nil
	}
	return sideOf(b, s.workshop, s.base, source.Package{Name: name, Version: version}, debs)
}
