package main

import (
	"errors"
	"flag"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/source"
	"lilygate/internal/fixture"
	"lilygate/internal/lang/literal"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/pair"
	"lilygate/internal/run/build"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/state/recipedir"
)

func TestFoundTargetsAreReusedAndWrittenOut(t *testing.T) {
	t.Parallel()
	state, dir := fixture.StateDir(t), filepath.Join(t.TempDir(), "edited")
	release := func(version string) string {
		return fixture.Sprout(t, version, fixture.Plants{"body": "\twords = getpagesize() == " + version + ";\n"})
	}
	vet := func(older, newer string) outcome {
		o := lilygate(t, "vet", older, newer, "--duration", "1s", "--format", "json", "--state-dir", state)
		require.Zero(t, o.status, o.stdout+o.stderr)
		return o
	}
	second := release("2")
	first := vet(release("1"), second)
	assert.Contains(t, first.stderr, "looking for targets")
	found := decode[report.Report](t, first).Targets[0]
	assert.Equal(t, "/usr/bin/sprout @@", found.Runs)

	inputs := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(inputs, "one"), []byte("brought from elsewhere"), 0o600))
	imported := lilygate(t, "corpus", "import", second, inputs, "--target", found.Name, "--state-dir", state)
	assert.Contains(t, imported.stdout, "added 1 inputs", imported.stderr)

	next := vet(second, release("3"))
	assert.NotContains(t, next.stderr, "looking for targets")
	reused := decode[report.Report](t, next).Targets[0]
	assert.Equal(t, found.Name, reused.Name)
	assert.Positive(t, reused.InputsInherited)

	o := lilygate(t, "recipe", "init", second, "--output", dir, "--state-dir", state)
	require.Zero(t, o.status, o.stderr)
	assert.Contains(t, o.stdout, found.Name)
	o = lilygate(t, "recipe", "test", second, "--recipe", dir, "--duration", "1s", "--state-dir", state)
	assert.Zero(t, o.status, o.stdout+o.stderr)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "recipe.toml"), []byte("mine"), 0o600))
	o = lilygate(t, "recipe", "init", second, "--output", dir, "--state-dir", state)
	assert.Equal(t, 2, o.status)
	assert.Contains(t, o.stderr, "already exists; remove it")
}

var drawSeed = flag.Uint64("draw", 0, "a seed with which BenchmarkNoRecipe draws other packages than its usual ones")

// usualDraw is what the seed 2026 gave. Whether a package builds in two minutes depends on the machine, so it is kept.
var usualDraw = strings.Fields(`morse2ascii uni2ascii original-awk utf8proc serd hashrat hiredis uchardet fig2dev libtheora serf procps
	libssh2 libuv1 msitools smartmontools flatpak-builder weston`)

// BenchmarkNoRecipe vets real updates of packages that have no recipe.
func BenchmarkNoRecipe(b *testing.B) {
	names := usualDraw
	if *drawSeed != 0 {
		names = drawUpdates(b, len(names))
	}
	var ran, executed []float64
	held := 0
	for _, name := range names {
		b.Run(name, func(b *testing.B) {
			o := lilygate(b, "vet", name+"/bookworm", name+"/trixie", "--duration", "20s", "--format", "json", "--state-dir", fixture.StateDir(b))
			r := decode[report.Report](b, o)
			if r.Verdict == report.Suspicious {
				held++
			}
			var really, somehow float64
			if c := r.Change; c != nil && c.CodeLines > 0 {
				really = float64(c.CodeLinesCovered) / float64(c.CodeLines)
				somehow = min(1, really+float64(r.Examined.Forced)/float64(c.CodeLines))
			}
			ran, executed = append(ran, really), append(executed, somehow)
			b.ReportMetric(0, "ns/op")
			// A benchmark's log would be cut short.
			fmt.Printf("%s is %s, and %.0f%% ran, %.0f%% with forcing: %s\n", name, r.Verdict, 100*really, 100*somehow, r.Reason)
			for _, t := range r.Targets {
				fmt.Printf("    %s ran %d in %d executions: %s\n", t.Name, t.ChangedLinesCovered, t.Execs, t.Runs)
			}
			for _, note := range r.Notes {
				fmt.Printf("    %s\n", note.Text)
			}
		})
	}
	slices.Sort(ran)
	slices.Sort(executed)
	require.NotEmpty(b, ran)
	fmt.Printf("%d of %d are held. Of the median's changed executable lines %.0f%% ran, and %.0f%% ran or were forced.\n",
		held, len(ran), 100*ran[len(ran)/2], 100*executed[len(ran)/2])
	assert.LessOrEqual(b, held, 1)
}

func drawUpdates(b *testing.B, count int) (names []string) {
	b.Helper()
	w := fixture.Workshop(b)
	w.Limits.Time = 10 * time.Minute
	updates := upstreamUpdates(b, w)
	random := rand.New(rand.NewPCG(*drawSeed, 0))
	random.Shuffle(len(updates), func(i, j int) { updates[i], updates[j] = updates[j], updates[i] })
	for update := range served(b, w, updates) {
		if why := ineligible(b, w, update); why != "" {
			fmt.Printf("passed over %s: %s\n", update.New.Package.Name, why)
		} else if names = append(names, update.New.Package.Name); len(names) == count {
			break
		}
	}
	return names
}

// upstreamUpdates returns the sources with no recipe that changed upstream between
// bookworm and trixie. It leaves out those that are large, or named for another
// language, since next to none is C that builds in two minutes.
func upstreamUpdates(b *testing.B, w *chroot.Workshop) (updates []job.Pair) {
	b.Helper()
	const largest = 2 << 20
	foreign := regexp.MustCompile(`^(rust|golang|node|python|r|ruby|haskell|ocaml|php|lua|octave|fonts)-|-(perl|java|clojure)$`)
	book, err := recipedir.Open("")
	require.NoError(b, err)
	latest := func(suite string) map[string]job.Release {
		snapshot := fixture.Snapshot(b, w, suite)
		packages, err := w.Archive.Sources(b.Context(), snapshot, func(name string) bool {
			_, known := book.For(name)
			return !known && !foreign.MatchString(name)
		})
		require.NotEmpty(b, packages, err)
		var releases []job.Release
		for _, pkg := range packages {
			releases = append(releases, job.Release{Package: pkg, Suite: snapshot})
		}
		return pair.Latest(releases)
	}
	older, newer := latest("bookworm"), latest("trixie")
	for _, name := range slices.Sorted(maps.Keys(newer)) {
		before, shipped := older[name]
		if shipped && source.Upstream(before.Package.Version) != source.Upstream(newer[name].Package.Version) &&
			!slices.ContainsFunc(newer[name].Package.Files, func(f source.File) bool { return f.Size > largest }) {
			updates = append(updates, job.Pair{Old: &before, New: newer[name]})
		}
	}
	return updates
}

// served yields, in order, the updates that the mirror has whole. It asks about
// several at once, since a file that is missing is waited for.
func served(b *testing.B, w *chroot.Workshop, updates []job.Pair) iter.Seq[job.Pair] {
	b.Helper()
	const atOnce = 16
	return func(yield func(job.Pair) bool) {
		for batch := range slices.Chunk(updates, atOnce) {
			var fetching sync.WaitGroup
			whole := make([]bool, len(batch))
			for i, u := range batch {
				fetching.Go(func() {
					whole[i] = w.Archive.Fetch(b.Context(), u.Old.Suite, u.Old.Package) == nil && w.Archive.Fetch(b.Context(), u.New.Suite, u.New.Package) == nil
				})
			}
			fetching.Wait()
			for i, update := range batch {
				if whole[i] && !yield(update) {
					return
				}
			}
		}
	}
}

var (
	otherLanguages   = strings.Fields(".py .go .rs .hs .ml .java .js .ts .rb .pm .R .f .f90 .vala .cs .pas .adb .erl .el .lisp .scm .m .d")
	libraryOrCommand = regexp.MustCompile(`^/usr/(s?bin|games)/[^/]+$|^/usr/lib/([^/]+-linux-[^/]+/)?lib[^/]+\.so[^/]*$`)
)

// ineligible says why an update is not one of those to draw from, or returns "".
// One that fails to build is eligible, and counts as a failure.
func ineligible(b *testing.B, w *chroot.Workshop, update job.Pair) string {
	b.Helper()
	ctx, hurried := b.Context(), *w
	hurried.Limits.Time = 2 * time.Minute
	for _, release := range []job.Release{update.New, *update.Old} {
		base, err := w.Base(ctx, release.Suite, "")
		require.NoError(b, err)
		builder := build.Builder{Workshop: &hurried, Package: release.Package, Base: base, Jobs: 2, KeepTree: true}
		if !isMostlyC(b, builder) {
			return "it is not C or C++"
		}
		var debs build.Debs
		var installed build.Installation
		env, err := builder.Environment(ctx)
		if err == nil {
			debs, err = builder.Genuine(ctx, env)
		}
		if _, stopped := errors.AsType[*sandbox.LimitError](err); stopped && env.Packages != nil {
			return "it takes over two minutes to build"
		}
		if err == nil {
			installed, err = builder.Install(ctx, env, debs, recipe.Recipe{})
		}
		switch {
		case errors.Is(err, chroot.ErrSupply):
			return "the mirror lacks a dependency"
		case err != nil:
			return ""
		case !slices.ContainsFunc(installed.Binaries, libraryOrCommand.MatchString):
			return "it ships no library or command"
		}
	}
	return ""
}

func isMostlyC(b *testing.B, builder build.Builder) bool {
	b.Helper()
	tree, err := builder.Tree(b.Context())
	require.NoError(b, err)
	whole, err := diff.Compare(b.Context(), builder.Workshop.Sandbox, diff.Trees{Root: builder.Base.Layers, Newer: tree})
	require.NoError(b, err)
	lead := 0
	for _, file := range whole.Tree {
		if literal.IsSource(file) {
			lead++
		} else if slices.Contains(otherLanguages, path.Ext(file)) {
			lead--
		}
	}
	return lead > 0
}
