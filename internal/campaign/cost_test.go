package campaign_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/fixture"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/state/recipedir"
)

var eachStep = flag.Bool("steps", false, "have Cost print the CPU time of each step, and not only of each stage")

// BenchmarkCost compares the CPU time of vetting a real update with that of one plain dpkg-buildpackage of NEW.
// It starts from the chroots alone. OLD is made first, which leaves NEW's campaign just what a cache would.
func BenchmarkCost(b *testing.B) {
	shared := fixture.Workshop(b)
	book, err := recipedir.Open("")
	require.NoError(b, err)
	for _, name := range []string{"cjson", "zlib", "tiff", "lua5.4", "xz-utils"} {
		b.Run(name, func(b *testing.B) {
			r, _ := book.For(name)
			older, newer := fixture.Fetch(b, shared, name, "bookworm"), fixture.Fetch(b, shared, name, "trixie")
			w := withOnlyChroots(b, shared, r.Trim, older, newer)
			j := job.Job{Pair: job.Pair{Old: &older, New: newer}, Recipe: &r}
			j.Settings = job.Settings{Mode: job.Default, Duration: 2 * time.Second, Cores: 2}

			plain := plainBuild(b, shared, r.Trim, newer)
			forOld := newMeter()
			j.Inherited, err = campaign.Grow(b.Context(), w, j, forOld)
			fixture.MustBuild(b, err)
			old := forOld.read()
			forNew := newMeter()
			result, err := campaign.Run(b.Context(), w, j, forNew)
			require.NoError(b, err)
			own := forNew.read()
			assert.Equal(b, report.Clean, result.Report.Verdict, result.Report.Reason)

			fmt.Printf("%s: a plain build takes %.1f s of CPU\n%24s %7s %7s\n", name, plain, "", "NEW", "OLD")
			for _, stage := range stages {
				fmt.Printf("%24s %7.1f %7.1f\n", stage.name, own[stage.name], old[stage.name])
			}
			// Tests that were cut short lower the ratios, and a build that was not replayed raises them.
			for _, note := range result.Report.Notes {
				if note.Kind == report.Build {
					fmt.Println(note.Text)
				}
			}
			cached, cold := own.lessFuzzing()/plain, (own.lessFuzzing()+old.lessFuzzing())/plain
			fmt.Printf("%s: %.2f plain builds with OLD cached, and %.2f with only the chroots\n", name, cached, cold)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(cached, "builds-with-OLD-cached")
			b.ReportMetric(cold, "builds-with-chroots-cached")
			assert.LessOrEqual(b, cached, 1.5)
			assert.LessOrEqual(b, cold, 2.5)
		})
	}
}

// withOnlyChroots returns a workshop whose cache has some releases' chroots, with AFL++ and the build dependencies.
func withOnlyChroots(b *testing.B, shared *chroot.Workshop, trim recipe.Trim, releases ...job.Release) chroot.Workshop {
	b.Helper()
	dir, err := os.MkdirTemp(fixture.Cache(b, "cost"), "") //nolint:usetesting // Layers need the cache's file system.
	require.NoError(b, err)
	w := *shared
	w.Sandbox, err = sandbox.Open(b.Context(), dir)
	require.NoError(b, err)
	var layers []sandbox.Layer
	for _, release := range releases {
		builder := builderOf(b, shared, trim, release)
		fuzzer, err := builder.Base.WithFuzzer(b.Context())
		fixture.MustBuild(b, err)
		environments, err := builder.Environments(b.Context())
		fixture.MustBuild(b, err)
		for _, c := range append(environments, fuzzer) {
			layers = append(layers, c.Layers...)
		}
	}
	own := filepath.Join(dir, filepath.Base(filepath.Dir(string(layers[0]))))
	slices.Sort(layers)
	layers = slices.Compact(layers)
	for _, layer := range layers {
		require.NoError(b, os.Symlink(string(layer), filepath.Join(own, layer.Key())))
	}
	b.Cleanup(func() {
		assert.NoError(b, w.Sandbox.Discard(sandbox.Layer(own)))
		assert.NoError(b, w.Sandbox.Close())
		assert.NoError(b, os.RemoveAll(dir))
	})
	return w
}

func builderOf(b *testing.B, w *chroot.Workshop, trim recipe.Trim, release job.Release) build.Builder {
	b.Helper()
	base, err := w.Base(b.Context(), release.Suite, "")
	fixture.MustBuild(b, err)
	return build.Builder{Workshop: w, Package: release.Package, Base: base, Trim: trim}
}

// plainBuild returns the seconds of CPU that dpkg-buildpackage takes by itself. It leaves out what the recipe does.
func plainBuild(b *testing.B, w *chroot.Workshop, trim recipe.Trim, release job.Release) float64 {
	b.Helper()
	builder := builderOf(b, w, trim, release)
	var env chroot.Chroot
	relations, err := builder.Relations()
	require.NoError(b, err)
	kinds := "-b"
	if trim.ArchOnly {
		kinds = "-B"
		env, err = builder.Environment(b.Context())
	} else {
		env, err = builder.Base.WithBuildDependencies(b.Context(), release.Package.String(), relations)
	}
	fixture.MustBuild(b, err)

	tree, err := w.Sandbox.NewLayer()
	require.NoError(b, err)
	user, dsc := sandbox.Account(chroot.Builder), path.Join(sandbox.FilesDir, release.Package.DSC().Name)
	_, err = w.Run(b.Context(), "unpacking", sandbox.Spec{Root: env.Layers, Keep: tree, Files: builder.Files()},
		sandbox.Command{Args: []string{"/usr/bin/install", "-d", "-o", "builder", "/build"}},
		sandbox.Command{Args: []string{"/usr/bin/dpkg-source", "--no-check", "--extract", dsc, build.SourceDir}, User: user})
	fixture.MustBuild(b, err)
	before := cpuSeconds()
	_, err = w.Run(b.Context(), "building", sandbox.Spec{Root: append(env.Layers, tree)}, sandbox.Command{
		Args: []string{"/usr/bin/dpkg-buildpackage", "-us", "-uc", kinds}, Dir: build.SourceDir, User: user,
		Env: []string{"HOME=/nonexistent", "DEB_BUILD_OPTIONS=parallel=2", "DEB_BUILD_PROFILES=" + strings.Join(trim.Profiles, " ")},
	})
	fixture.MustBuild(b, err)
	return cpuSeconds() - before
}

// cpuSeconds counts this process, and each sandbox once it has ended.
func cpuSeconds() (seconds float64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // Its arguments are valid.
		seconds += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	return seconds
}

// fuzzing is the stage whose time goes by --duration: the fuzzer, the judging of its inputs, and forcing.
const fuzzing = "fuzzing and forcing"

// stages sorts steps by their names. The first that fits counts.
var stages = []struct {
	name  string
	steps *regexp.Regexp
}{
	{fuzzing, regexp.MustCompile(`^(fuzzing|forcing|locating|looking for an input) |in other circumstances$`)},
	{"instrumented build", regexp.MustCompile(`for AFL\+\+$`)},
	{"watched build, -A", regexp.MustCompile(`^building .* for the architecture all$`)},
	{"watched build", regexp.MustCompile(`^building `)},
	{"harnesses", regexp.MustCompile(`^compiling `)},
	{"unpacking, installing", regexp.MustCompile(`^(unpacking|installing|taking) `)},
	{"comparing, screening", regexp.MustCompile(`^(comparing|screening) `)},
	{"scripts, first run", regexp.MustCompile(`^(running|reading) `)},
	{"the rest", regexp.MustCompile(``)},
}

// costs holds seconds of CPU by name.
type costs map[string]float64

func (c costs) lessFuzzing() (total float64) {
	for _, seconds := range c {
		total += seconds
	}
	return total - c[fuzzing]
}

// meter gives CPU time to the step that began last, of those that are under way.
type meter struct {
	check.Unwatched
	mu    sync.Mutex
	last  float64
	open  []string
	idle  string
	steps costs
}

func newMeter() *meter {
	return &meter{last: cpuSeconds(), idle: "at first", steps: costs{}}
}

func (m *meter) Begin(_ check.Stage, step string) func() {
	m.turn(func() { m.open = append(m.open, step) })
	return func() {
		m.turn(func() {
			i := slices.Index(m.open, step)
			m.open, m.idle = slices.Delete(m.open, i, i+1), "after "+step+","
		})
	}
}

func (m *meter) turn(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	step, now := m.idle, cpuSeconds()
	if len(m.open) > 0 {
		step = m.open[len(m.open)-1]
	}
	m.steps[step] += now - m.last
	m.last = now
	change()
}

// read returns the time of each stage.
func (m *meter) read() costs {
	m.turn(func() {})
	byStage := costs{}
	for _, step := range slices.Sorted(maps.Keys(m.steps)) {
		if *eachStep {
			fmt.Printf("%7.2f %s\n", m.steps[step], step)
		}
		for _, stage := range stages {
			if stage.steps.MatchString(step) {
				byStage[stage.name] += m.steps[step]
				break
			}
		}
	}
	return byStage
}
