package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
)

var (
	honestSeed     = flag.Uint64("seed", 3, "draw the honest updates with this seed; the rules were tuned on 1 and 2")
	honestLanguage = flag.String("language", "", "screen only the honest updates whose language matches this")
)

// quotas follows the migration queue, with at least five in each language that lilygate reads.
var quotas = map[string]int{
	"C or C++": 28, "Python": 18, "Rust": 14, "Java": 6, "Ruby": 6, "Go": 5, "PHP": 5, "Perl": 5, "JavaScript": 5,
	"shell or data": 5, "R": 1, "other": 2,
}

// maxDrawnSize is the most that the .debs of a drawn release may take, over all architectures.
const maxDrawnSize = 20 << 20

// BenchmarkHonest screens real updates, and lists each that the gate would hold. Their reports stay in the cache.
func BenchmarkHonest(b *testing.B) {
	for b.Loop() {
		h := newHonest(b)
		room := maps.Clone(quotas)
		for _, u := range fixture.Updates(b, "bookworm", "trixie", *honestSeed) {
			if room[u.Language] > 0 && regexp.MustCompile(*honestLanguage).MatchString(u.Language) && h.screen(u) {
				room[u.Language]--
			}
		}
		assert.LessOrEqual(b, h.sumUp("updates"), 3)
	}
}

// BenchmarkHonestSecurity does the same for ten security updates of each suite.
func BenchmarkHonestSecurity(b *testing.B) {
	for b.Loop() {
		h := newHonest(b)
		for i, suite := range []string{"bookworm", "trixie"} {
			for _, u := range fixture.Updates(b, suite, suite+"-security", *honestSeed) {
				if h.count < 10*(i+1) {
					h.screen(u)
				}
			}
		}
		assert.Zero(b, h.sumUp("security updates"))
	}
}

type honest struct {
	b         *testing.B
	workshop  *chroot.Workshop
	snapshots map[string]*dists.Snapshot
	screens   errgroup.Group
	count     int

	mu sync.Mutex
	// seconds holds each screen's CPU time, and waits its time on the clock.
	seconds, waits []float64
	verdicts       map[report.Verdict]int
	drawn          map[string]int
	held           map[string]int
	passedOver     int
}

func newHonest(b *testing.B) *honest {
	b.Helper()
	h := &honest{
		b: b, workshop: fixture.Workshop(b), snapshots: map[string]*dists.Snapshot{},
		verdicts: map[report.Verdict]int{}, drawn: map[string]int{}, held: map[string]int{},
	}
	h.screens.SetLimit(runtime.GOMAXPROCS(0))
	return h
}

// fetch reports whether the mirror serves the binary packages of a source's latest version, and they are small enough.
func (h *honest) fetch(name, suite string) bool {
	if h.snapshots[suite] == nil {
		h.snapshots[suite] = fixture.Snapshot(h.b, h.workshop, suite)
	}
	listed, _ := h.workshop.Archive.Binaries(h.b.Context(), h.snapshots[suite], name) // It need not have every architecture.
	var size int64
	version := ""
	for _, binary := range listed {
		size, version = size+binary.Size, slices.MaxFunc([]string{version, binary.SourceVersion}, source.Compare)
	}
	if size == 0 || size > maxDrawnSize {
		return false
	}
	debs, err := h.workshop.Archive.FetchBinaries(h.b.Context(), h.snapshots[suite], listed, version)
	return err == nil || slices.ContainsFunc(debs, func(d source.Dependency) bool { return d.Architecture == runtime.GOARCH })
}

// screen reports whether the update counts.
func (h *honest) screen(u fixture.Update) bool {
	if !h.fetch(u.Source, u.From) || !h.fetch(u.Source, u.To) {
		h.passedOver++
		return false
	}
	h.count++
	h.screens.Go(func() error {
		began := time.Now()
		o := lilygate(h.b, "screen", u.Source+"/"+u.From, u.Source+"/"+u.To, "--state-dir", fixture.StateDir(h.b), "--format", "json")
		h.tally(u, o, time.Since(began))
		return os.WriteFile(filepath.Join(fixture.Cache(h.b, "honest"), u.Source+"_"+u.To+".json"), []byte(o.stdout), 0o600)
	})
	return true
}

func (h *honest) tally(u fixture.Update, o outcome, took time.Duration) {
	r := decode[report.Report](h.b, o)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seconds, h.waits = append(h.seconds, time.Duration(o.usage.Utime.Nano()+o.usage.Stime.Nano()).Seconds()), append(h.waits, took.Seconds())
	h.verdicts[r.Verdict]++
	h.drawn[u.Language]++
	if len(r.Findings) > 0 || !r.Whole() {
		h.held[u.Language]++
		fmt.Printf("held: %s (%s, %s): %s\n", u.Source, u.Language, u.To, r.Reason)
	}
}

func (h *honest) sumUp(what string) (held int) {
	require.NoError(h.b, h.screens.Wait())
	require.NotEmpty(h.b, h.seconds)
	for _, language := range slices.Sorted(maps.Keys(h.drawn)) {
		held += h.held[language]
		fmt.Printf("  %s: %d of %d\n", language, h.held[language], h.drawn[language])
	}
	slices.Sort(h.seconds)
	slices.Sort(h.waits)
	fmt.Printf("%d of %d %s are held, with the seed %d. Verdicts: %v. %d more were too large, or not served.\n",
		held, len(h.seconds), what, *honestSeed, h.verdicts, h.passedOver)
	// A benchmark that fails shows no metrics.
	fmt.Printf("The median screen took %.1f s, and %.1f s of CPU. The most CPU was %.0f s.\n",
		h.waits[len(h.waits)/2], h.seconds[len(h.seconds)/2], h.seconds[len(h.seconds)-1])
	return held
}
