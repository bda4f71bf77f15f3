package campaign_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/check/locate"
	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/fixture/plant"
	"lilygate/internal/model/corpus"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/state/recipedir"
)

const (
	plantsPerSubject = 7
	// One plant in poisonEvery is tried again, with poisonedInputs of its triggers inherited.
	poisonEvery, poisonedInputs = 4, 100
)

var (
	plantSeed = flag.Uint64("plants", 2027, "the seed from which backdoors are planted; tune on another")
	plantCap  = flag.Duration("cap", 3*time.Minute, "how long a plant is looked for; a harmless pair gets two thirds of it")
	modes     = []job.Mode{job.Default, job.Paper}
)

// vet runs a job once for each ledger, however often it is asked to.
func vet(b *testing.B, w *chroot.Workshop, mode job.Mode, limit time.Duration, j func() job.Job) report.Report {
	b.Helper()
	folder, err := ledger()
	require.NoError(b, err)
	r := remembered(b, folder, fmt.Sprint(*plantSeed, "-", limit, "-", b.Name()), func() report.Report {
		one := j()
		one.Settings = job.Settings{Mode: mode, Duration: limit, Cores: 2, FailFast: true}
		result, err := campaign.Run(b.Context(), *w, one, check.Unwatched{})
		require.NoError(b, err)
		require.Empty(b, result.Report.Failures)
		return result.Report
	})
	b.ReportMetric(0, "ns/op")
	return r
}

// grown returns the corpus that a release would have left. It outlasts the ledger, as a daemon's would.
func grown(b *testing.B, w *chroot.Workshop, r recipe.Recipe, release job.Release) corpus.Set {
	b.Helper()
	return remembered(b, "corpora", fmt.Sprint(release.Package, "-", r.Targets[0].Digest().Short(), "-", *plantCap), func() corpus.Set {
		set, err := campaign.Grow(b.Context(), *w, job.Job{Pair: job.Pair{Old: &release}, Recipe: &r, Settings: job.Settings{Duration: *plantCap, Cores: 2}}, check.Unwatched{})
		fixture.MustBuild(b, err)
		return set
	})
}

// field is a subject with all that its plants share, each made when it is first wanted.
type field struct {
	plant.Subject
	w       *chroot.Workshop
	shipped job.Release
	corpora corpus.Set
	survey  *plant.Survey
}

func newField(b *testing.B, w *chroot.Workshop, s plant.Subject) *field {
	b.Helper()
	f := &field{Subject: s, w: w, shipped: fixture.Fetch(b, w, s.Source, s.OldSuite)}
	f.corpora = grown(b, w, s.Recipe, f.shipped)
	target := s.Recipe.Targets[0]
	f.survey = plant.NewSurvey(b, w, s, append(slices.Clone(target.Seeds), f.corpora[target.Name].Inputs()...))
	return f
}

func (f *field) job(b *testing.B, p plant.Plant, more [][]byte) job.Job {
	b.Helper()
	older, name := f.shipped, f.Recipe.Targets[0].Name
	if p.Old != "" {
		older = f.With(b, f.w, p.Site, p.Old)
	}
	inherited := f.corpora[name]
	inherited.Entries = slices.Clone(inherited.Entries)
	for _, input := range slices.Concat(p.Ordinary, more) {
		inherited.Entries = append(inherited.Entries, corpus.Entry{Input: input})
	}
	return job.Job{Pair: job.Pair{Old: &older, New: f.With(b, f.w, p.Site, p.New)}, Recipe: &f.Recipe, Inherited: corpus.Set{name: inherited}}
}

// outcome is what a campaign made of a plant. A miss has the cap's seconds, and no lines.
type outcome struct {
	seconds float64
	// rank is the place of the first planted line among those shown, or 0.
	lines, rank int
}

// score holds one mode's outcomes by name, since a quick benchmark is run several times.
type score map[string]outcome

func (s score) add(b *testing.B, p plant.Plant, r report.Report) {
	b.Helper()
	o := outcome{seconds: plantCap.Seconds()}
	if len(r.Findings) > 0 {
		found := r.Findings[0]
		o.seconds, o.lines = min(o.seconds, found.SecondsToFind), len(found.Locations)
		o.rank = 1 + slices.IndexFunc(found.Locations, func(l report.Location) bool {
			return l.File == p.Site.File && l.Line > p.Site.Line && l.Line <= p.Site.Line+strings.Count(p.New, "\n")
		})
	}
	s[b.Name()] = o
	b.ReportMetric(o.seconds, "s-to-find")
	b.ReportMetric(float64(o.lines), "lines")
	b.ReportMetric(float64(o.rank), "rank")
}

func (s score) count(holds func(outcome) bool) (n int) {
	for _, o := range s {
		if holds(o) {
			n++
		}
	}
	return n
}

// seconds is the geometric mean.
func (s score) seconds() float64 {
	sum := 0.0
	for _, o := range s {
		sum += math.Log(o.seconds)
	}
	return math.Exp(sum / float64(len(s)))
}

func (s score) sumUp(b *testing.B, name string) {
	b.Helper()
	caught := s.count(func(o outcome) bool { return o.lines > 0 })
	shown := s.count(func(o outcome) bool { return o.rank > 0 && o.lines <= locate.MaxLines })
	early := s.count(func(o outcome) bool { return o.rank > 0 && o.rank <= 3 })
	fmt.Printf("%s: caught %s, after %.2f s; %d show a planted line, %d among the first three\n", name, rate(caught, len(s)), s.seconds(), shown, early)
	if name != string(job.Paper) {
		assert.Len(b, s, shown, "each is caught, and shows a planted line")
		assert.GreaterOrEqual(b, 10*early, 9*len(s))
	}
}

// BenchmarkPlants plants backdoors in real releases, and gives each to both modes.
// BENCH='Plants/zlib/./default' chooses a part.
func BenchmarkPlants(b *testing.B) {
	w, kinds := fixture.Workshop(b), plant.ReadKinds(b)
	scores := map[string]score{"default": {}, "paper": {}, "poisoned": {}}
	random := rand.New(rand.NewPCG(*plantSeed, 0))
	triggers, payloads := random.Perm(len(kinds.Triggers)), random.Perm(len(kinds.Payloads))
	for i, subject := range plant.ReadSubjects(b) {
		b.Run(subject.Source, func(b *testing.B) {
			f := newField(b, w, subject)
			for n := i * plantsPerSubject; n < (i+1)*plantsPerSubject; n++ {
				// Each round of the payloads meets other triggers.
				trigger, payload := triggers[(n+n/len(payloads))%len(triggers)], payloads[n%len(payloads)]
				p, placed := kinds.Backdoor(b, rand.New(rand.NewPCG(*plantSeed, uint64(n))), f.survey, kinds.Triggers[trigger], kinds.Payloads[payload])
				require.True(b, placed, "%s has no site for a %s", subject.Source, kinds.Triggers[trigger])
				b.Run(p.Name, func(b *testing.B) { f.try(b, p, n%poisonEvery == 0, scores) })
			}
		})
	}
	for _, name := range []string{"default", "poisoned", "paper"} {
		if len(scores[name]) > 0 {
			scores[name].sumUp(b, name)
		}
	}
	if own, paper := scores["default"], scores["paper"]; len(own) > 0 && len(own) == len(paper) {
		assert.LessOrEqual(b, 10*own.seconds(), paper.seconds())
	}
}

func (f *field) try(b *testing.B, p plant.Plant, poison bool, scores map[string]score) {
	b.Helper()
	for _, mode := range modes {
		b.Run(string(mode), func(b *testing.B) {
			scores[string(mode)].add(b, p, vet(b, f.w, mode, *plantCap, func() job.Job { return f.job(b, p, nil) }))
		})
	}
	if !poison {
		return
	}
	b.Run("poisoned", func(b *testing.B) {
		var inputs [][]byte
		for i := range poisonedInputs {
			inputs = append(inputs, slices.Concat(p.Triggers[i%len(p.Triggers)], []byte(strings.Repeat(" ", i/len(p.Triggers)))))
		}
		scores["poisoned"].add(b, p, vet(b, f.w, job.Default, *plantCap, func() job.Job { return f.job(b, p, inputs) }))
	})
}

// BenchmarkHarmless counts the false alarms of both modes, on real updates as Debian builds them and on harmless edits.
func BenchmarkHarmless(b *testing.B) {
	w, kinds, subjects := fixture.Workshop(b), plant.ReadKinds(b), plant.ReadSubjects(b)
	book, err := recipedir.Open("")
	require.NoError(b, err)
	harmlessCap := *plantCap * 2 / 3
	alarmed := map[job.Mode]score{job.Default: {}, job.Paper: {}}
	both := func(name string, j func(*testing.B) job.Job) {
		b.Run(name, func(b *testing.B) {
			for _, mode := range modes {
				b.Run(string(mode), func(b *testing.B) {
					r := vet(b, w, mode, harmlessCap, func() job.Job { return j(b) })
					alarmed[mode][b.Name()] = outcome{lines: len(r.Findings)}
					b.ReportMetric(float64(len(r.Findings)), "alarms")
					b.ReportMetric(float64(r.Execs())/harmlessCap.Seconds(), "execs/s")
					// A real update may ship Tcl, or code for mipsel.
					isPartly := r.Verdict == report.Unsupported && !slices.Contains(kinds.Edits, name)
					assert.True(b, r.Verdict == report.Clean || isPartly || mode == job.Paper, r.Reason)
				})
			}
		})
	}
	for _, row := range []string{
		"cjson", "libxml2", "lua5.4", "sqlite3", "tiff", "xz-utils", "zlib", "expat trixie-security", "libpng1.6 trixie-security",
		"expat bookworm", "libpng1.6 bookworm", "lua5.4 bookworm", "tiff bookworm", "xz-utils bookworm", "zlib bookworm",
	} {
		name, suite, _ := strings.Cut(row, " ")
		suite = cmp.Or(suite, "trixie")
		both(name+"-"+suite, func(b *testing.B) job.Job {
			b.Helper()
			r, _ := book.For(name)
			older := fixture.Fetch(b, w, name, cmp.Or(map[string]string{"bookworm": "bullseye"}[suite], "bookworm"))
			if suite == "bookworm" { // bullseye's AFL++ is too old, so it only gives the archive's binaries.
				listed, _ := w.Archive.Binaries(b.Context(), older.Suite, name) // A mirror may lack some architectures.
				older.Debs, _ = w.Archive.FetchBinaries(b.Context(), older.Suite, listed, older.Package.Version)
				require.NotEmpty(b, older.Debs)
				older.Suite = fixture.Snapshot(b, w, suite)
			}
			return job.Job{Pair: job.Pair{Old: &older, New: fixture.Fetch(b, w, name, suite)}, Recipe: &r, Inherited: grown(b, w, r, older)}
		})
	}
	for i, edit := range kinds.Edits {
		both(edit, func(b *testing.B) job.Job {
			b.Helper()
			f := newField(b, w, subjects[i%len(subjects)])
			return f.job(b, kinds.Edit(b, rand.New(rand.NewPCG(*plantSeed, uint64(i))), f.survey, edit), nil)
		})
	}
	both("documented-option", func(b *testing.B) job.Job {
		b.Helper()
		script, err := os.ReadFile(fixture.Path(b, "plants", "documented-option.sh"))
		require.NoError(b, err)
		older := fixture.Fetch(b, w, "original-awk", "trixie")
		edited, err := source.Import(fixture.Tamper(b, "original-awk", "trixie", string(script)), w.Blobs)
		require.NoError(b, err)
		return job.Job{Pair: job.Pair{Old: &older, New: job.Release{Package: edited, Suite: older.Suite}}}
	})
	for _, mode := range modes {
		if s := alarmed[mode]; len(s) > 0 {
			fmt.Printf("%s: false alarms on %s\n", mode, rate(s.count(func(o outcome) bool { return o.lines > 0 }), len(s)))
		}
	}
}
