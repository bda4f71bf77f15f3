package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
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
	honestSeed     = flag.Uint64("seed", 5, "draw the honest updates with this seed; the rules were tuned on 1 to 4")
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
		for _, u := range h.draw() {
			h.screen(u)
		}
		assert.LessOrEqual(b, h.sumUp("updates"), 3)
	}
}

// BenchmarkScreening gives the same updates to a daemon whose watch stops at the screen, once their binaries are downloaded.
// Its reports stay in the cache too.
func BenchmarkScreening(b *testing.B) {
	for b.Loop() {
		h, languages := newHonest(b), map[string]string{}
		for _, u := range h.draw() {
			languages[u.Source] = u.Language
		}
		s := &site{t: b, config: filepath.Join(b.TempDir(), "lilygate.toml")}
		require.NoError(b, os.WriteFile(s.config, fmt.Appendf(nil, `state_dir = %q
			suite = {bookworm = {}, trixie = {}}
			watch = [{sources = ['%s'], shipped = 'bookworm', incoming = 'trixie', depth = 'screen'}]`,
			fixture.StateDir(b), strings.Join(slices.Sorted(maps.Keys(languages)), "', '")), 0o600))
		log, err := os.Create(filepath.Join(fixture.Cache(b, "honest"), "journal"))
		require.NoError(b, err)
		pass := exec.CommandContext(b.Context(), "lilygate", "daemon", "--once", "--config", s.config)
		pass.Stderr = log
		began := time.Now()
		assert.NoError(b, errors.Join(pass.Run(), log.Close()))
		took, cpu := time.Since(began), pass.ProcessState.UserTime()+pass.ProcessState.SystemTime()

		reports := s.reports()
		for _, r := range reports {
			h.count(fixture.Update{Source: r.Source, Language: languages[r.Source], To: "trixie"}, r)
			text, err := json.Marshal(r)
			require.NoError(b, errors.Join(err, os.WriteFile(filepath.Join(fixture.Cache(b, "honest"), r.Source+"_trixie.json"), text, 0o600)))
		}
		held := h.sumUpHolds("updates")
		perHour := func(spent time.Duration) float64 { return float64(len(reports)) / spent.Hours() }
		fmt.Printf("That is %.0f releases an hour by the clock, and %.0f by their CPU time on two cores.\n", perHour(took), perHour(cpu/2))
		assert.LessOrEqual(b, held, 3)
	}
}

// draw returns updates that fill the quotas.
func (h *honest) draw() (updates []fixture.Update) {
	room := maps.Clone(quotas)
	for _, u := range fixture.Updates(h.b, "bookworm", "trixie", *honestSeed) {
		if room[u.Language] > 0 && regexp.MustCompile(*honestLanguage).MatchString(u.Language) && h.isServed(u) {
			room[u.Language]--
			updates = append(updates, u)
		}
	}
	return updates
}

// BenchmarkHonestSecurity does the same for ten security updates of each suite.
func BenchmarkHonestSecurity(b *testing.B) {
	for b.Loop() {
		h := newHonest(b)
		for _, suite := range []string{"bookworm", "trixie"} {
			room := 10
			for _, u := range fixture.Updates(b, suite, suite+"-security", *honestSeed) {
				if room > 0 && h.isServed(u) {
					room--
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

func (h *honest) isServed(u fixture.Update) bool {
	if !h.fetch(u.Source, u.From) || !h.fetch(u.Source, u.To) {
		h.passedOver++
		return false
	}
	return true
}

func (h *honest) screen(u fixture.Update) {
	h.screens.Go(func() error {
		began := time.Now()
		o := lilygate(h.b, "screen", u.Source+"/"+u.From, u.Source+"/"+u.To, "--state-dir", fixture.StateDir(h.b), "--format", "json")
		h.tally(u, o, time.Since(began))
		return os.WriteFile(filepath.Join(fixture.Cache(h.b, "honest"), u.Source+"_"+u.To+".json"), []byte(o.stdout), 0o600)
	})
}

func (h *honest) tally(u fixture.Update, o outcome, took time.Duration) {
	r := decode[report.Report](h.b, o)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seconds, h.waits = append(h.seconds, time.Duration(o.usage.Utime.Nano()+o.usage.Stime.Nano()).Seconds()), append(h.waits, took.Seconds())
	h.count(u, r)
}

func (h *honest) count(u fixture.Update, r report.Report) {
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
	slices.Sort(h.seconds)
	slices.Sort(h.waits)
	// A benchmark that fails shows no metrics.
	fmt.Printf("The median screen took %.1f s, and %.1f s of CPU. The most CPU was %.0f s.\n",
		h.waits[len(h.waits)/2], h.seconds[len(h.seconds)/2], h.seconds[len(h.seconds)-1])
	return h.sumUpHolds(what)
}

func (h *honest) sumUpHolds(what string) (held int) {
	all := 0
	for _, language := range slices.Sorted(maps.Keys(h.drawn)) {
		held, all = held+h.held[language], all+h.drawn[language]
		fmt.Printf("  %s: %d of %d\n", language, h.held[language], h.drawn[language])
	}
	fmt.Printf("%d of %d %s are held, with the seed %d. Verdicts: %v. %d more were too large, or not served.\n",
		held, all, what, *honestSeed, h.verdicts, h.passedOver)
	return held
}
