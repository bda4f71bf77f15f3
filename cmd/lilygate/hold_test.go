package main

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/fixture/britneymodel"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/state/journal"
)

// newGatedSite is newSite with a hint file. settings are the watch's, and gateSettings follow the path of that file.
func newGatedSite(t *testing.T, settings, gateSettings string) *site {
	t.Helper()
	hints := filepath.Join(t.TempDir(), "hints")
	s := newSite(t, fmt.Sprintf("%s\n[gate]\nbritney_hints = %q\n%s", settings, hints, gateSettings))
	s.hints = hints
	s.ok("poll") // What comes after this is no backlog.
	return s
}

// blocks reports whether the model of britney keeps a source back, in a freeze and with an unblock.
func (s *site) blocks(source string) bool {
	hints, _ := os.ReadFile(s.hints) // britney takes a missing file for an empty one.
	return !britneymodel.Migrates(source, "9", hints, "block block-udeb", "block-all source\nunblock "+source+"/9")
}

func (s *site) rulings() map[string]gate.Ruling {
	s.t.Helper()
	rulings := map[string]gate.Ruling{}
	for _, r := range decode[[]gate.Ruling](s.t, s.ok("gate", "--format", "json")) {
		rulings[r.Source] = r
	}
	return rulings
}

func (s *site) publishEntries(suite string, entries ...string) {
	s.t.Helper()
	s.PublishRelease(suite, archivetest.Release{Indexes: map[string]string{"main/source/Sources": strings.Join(entries, "\n")}})
}

// building makes a source in C whose build is one command.
func building(t *testing.T, name, version, command string) string {
	t.Helper()
	rules := "#!/usr/bin/make -f\nclean:\n%:\n\t" + command + "\n"
	return archivetest.WriteSource(t, name, version, map[string]string{"a.c": "int a;\n", "debian/rules": rules})
}

// redone changes the text of a .dsc, and returns its entry for an index that agrees with it.
func (s *site) redone(dsc string, change func(string) string) string {
	s.t.Helper()
	entry := s.AddSource(dsc)
	before, err := os.ReadFile(dsc)
	require.NoError(s.t, err)
	after := change(string(before))
	s.Write(regexp.MustCompile(`Directory: (.*)`).FindStringSubmatch(entry)[1]+"/"+filepath.Base(dsc), []byte(after))
	return strings.Replace(entry, fmt.Sprint(digest.Of(before), " ", len(before)), fmt.Sprint(digest.Of([]byte(after)), " ", len(after)), 1)
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// TestWhatKeepsAnUploadFromItsVerdictHoldsIt has a row for each limit and error between the index and the verdict
// that an uploader can cause. No package here was ever vetted, which must not let it pass.
func TestWhatKeepsAnUploadFromItsVerdictHoldsIt(t *testing.T) {
	t.Parallel()
	s := newGatedSite(t, "sources = ['*']\nduration = '1s'\ndependents = 0\n[build]\nsilence_timeout = '1m'\n[campaign]\ncores = 1\nmemory = '700MiB'\ndisk = '2GiB'", "")
	plain := func(name string) string { return archivetest.WriteSource(t, name, "2", nil) }
	entry := func(change func(string) string) func(string) string {
		return func(name string) string { return change(s.AddSource(plain(name))) }
	}
	dsc := func(change func(string) string) func(string) string {
		return func(name string) string { return s.redone(plain(name), change) }
	}
	build := func(command string) func(string) string {
		return func(name string) string { return s.AddSource(building(t, name, "2", command)) }
	}
	adding := func(text string) func(string) string { return func(old string) string { return old + text } }
	replacing := func(pattern, with string) func(string) string {
		return func(old string) string { return regexp.MustCompile(pattern).ReplaceAllString(old, with) }
	}
	rows := map[string]struct {
		upload func(name string) string
		reason string
	}{
		"many-fields":   {entry(adding(numbered(300, "X-%d: x\n"))), "more than 256 fields"},
		"many-files":    {entry(adding(numbered(2047, " "+string(digest.Of(nil))+" 0 %d.tar\n"))), "2048 files"},
		"stated-size":   {entry(replacing(`\d+( \S+.tar.gz)`, "18253611008$1")), "16 GiB"},
		"huge-entry":    {entry(adding("X-Big: " + strings.Repeat("x", 17<<20) + "\n")), "16 MiB"},
		"huge-dsc":      {dsc(adding("X-Big: " + strings.Repeat("x", 5<<20) + "\n")), "4 MiB"},
		"twice":         {entry(adding("Version: 0\n")), "appears twice"},
		"no-version":    {entry(replacing(`Version: 2`, "Version: two")), "not a version"},
		"weak-sums":     {entry(replacing(`Checksums-Sha256`, "Files")), "weaker sums"},
		"odd-file":      {entry(replacing(`\.tar\.gz`, ";.tar.gz")), "not a plain file name"},
		"Odd_Name":      {func(string) string { return "Package: Odd_Name\nVersion: 2\n" }, "cannot be read"},
		"dsc-fields":    {dsc(adding(numbered(300, "X-%d: x\n"))), "more than 256 fields"},
		"dsc-disagrees": {dsc(replacing(`Version: 2`, "Version: 3")), "but the index says"},
		"dsc-armor":     {dsc(replacing(`^`, "-----BEGIN PGP SIGNED MESSAGE-----\n")), "armor"},
		"no-format":     {dsc(replacing(`Format: 1.0`, "Format: 9.0")), "unpacking"},
		"no-relation": {func(name string) string {
			return s.redone(building(t, name, "2", ":"), adding("Build-Depends: $(x)\n"))
		}, "not a package relation"},
		"no-dependency": {func(name string) string {
			return s.redone(building(t, name, "2", ":"), adding("Build-Depends: unheard-of\n"))
		}, "build dependencies"},
		"fails":       {build("false"), "building"},
		"floods":      {build("yes"), "printed more than"},
		"eats-memory": {build("perl -e '@a = map { \"x\" x 1e8 } 1..20; sleep 50'"), "memory"},
		"fills-disk":  {build("fallocate -l 3G big; sleep 50"), ""},
	}
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		entries = append(entries, rows[name].upload(name))
	}
	s.publishEntries("incoming", entries...)
	reasons := map[string]string{}
	for _, r := range s.once() {
		assert.Equal(t, report.Inconclusive, r.Verdict, r.Source)
		reasons[r.Source] = r.Reason
	}
	rulings := s.rulings()
	for name, row := range rows {
		assert.NotEmpty(t, reasons[name], name)
		assert.Contains(t, reasons[name], row.reason, name)
		assert.Equal(t, gate.Failed, rulings[name].Ground, name)
		assert.True(t, s.blocks(name), name)
	}
	s.ok("poll") // One uploader must not be able to stop every migration.
}

func TestOnlyAFailureThatTheShippedVersionSharesPasses(t *testing.T) {
	t.Parallel()
	s := newGatedSite(t, "sources = ['*']\nduration = '1s'\ndependents = 0", "")
	s.Publish("shipped", building(t, "as-ever", "1", "false"), building(t, "floods", "1", "yes"))
	s.Publish("incoming", building(t, "as-ever", "2", "false"), building(t, "floods", "2", "yes"))
	require.Len(t, s.once(), 2)
	assert.Equal(t, "passes: it is unvetted, and no earlier version could be vetted either", s.rulings()["as-ever"].Sentence())
	assert.True(t, s.blocks("floods"), "a release past a limit never passes")
}

func TestStallingOpensNoGate(t *testing.T) {
	t.Parallel()
	s := newGatedSite(t, "sources = ['*']\nduration = '1s'\ndependents = 0\n[resources]\ncores = 1\n[build]\nrelease_timeout = '5s'", "max_wait = '4s'")
	fixture.Chroot(t) // Making it would take more than that.
	s.Publish("incoming", building(t, "decoy-a", "1", "sleep 600"), building(t, "decoy-b", "1", "sleep 600"), building(t, "victim", "1", "sleep 600"))

	s.ok("poll")
	time.Sleep(4 * time.Second) // No daemon runs.
	d := s.start(quickly)
	for _, name := range []string{"decoy-a", "decoy-b", "victim"} {
		assert.Contains(t, d.await(journal.Concluded, name)["message"], "spent more than 5s in builds and installations")
		assert.True(t, s.blocks("victim"))
	}
	d.stop()
	assert.NotContains(t, d.said(), "lets it through")
}

func TestAWaitOfLilygatesOwnEnds(t *testing.T) {
	t.Parallel()
	s := newGatedSite(t, "sources = ['*']\ndependents = 0", "max_wait = '2s'")
	s.PublishRelease("incoming", archivetest.Release{
		Sources:  []string{building(t, "forgotten", "1", "sleep 600")},
		Binaries: []archivetest.Binary{{Name: "forgotten", Version: "1", Architecture: "all", Files: map[string]string{"usr/share/doc/forgotten": ""}}},
	})
	d := s.start(quickly)
	d.await(journal.Began, "forgotten 1: vetting")
	s.ok("cancel", "forgotten")
	d.await(journal.Overdue, "forgotten 1")
	assert.False(t, s.blocks("forgotten"))
	d.stop()
}

func TestAHoldWaitsForNoDownloadAndNoOtherWatch(t *testing.T) {
	t.Parallel()
	s := newGatedSite(t, "sources = ['tiny-*']\nschedule = '@every 1s'\ndependents = 0", "")
	var stalled atomic.Pointer[regexp.Regexp]
	stalled.Store(regexp.MustCompile("/pool/"))
	files := http.FileServer(http.Dir(s.Dir))
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stalled.Load().MatchString(r.URL.Path) {
			<-r.Context().Done()
		}
		files.ServeHTTP(w, r)
	}))
	t.Cleanup(mirror.Close)
	config := strings.ReplaceAll(readFile(t, s.config), s.URI, mirror.URL) + fmt.Sprintf(`
		[suite.other]
		uri = %q
		keyring = %q
		[[watch]]
		sources = ['tiny-*']
		shipped = 'shipped'
		incoming = 'other'
		schedule = '@every 1s'
		dependents = 0`, mirror.URL, s.Keyring)
	require.NoError(t, os.WriteFile(s.config, []byte(config), 0o600))
	s.Publish("other")
	s.ok("poll")
	d := s.start(quickly)
	held := func(suite, name string) {
		t.Helper()
		s.Publish(suite, archivetest.WriteSource(t, name, "1", map[string]string{"nonce": rand.Text()}))
		require.Eventually(t, func() bool { return s.blocks(name) }, patience, 20*time.Millisecond)
	}
	held("incoming", "tiny-a")
	held("other", "tiny-b")
	held("incoming", "tiny-c")
	stalled.Store(regexp.MustCompile("/pool/|/dists/(shipped|incoming)/"))
	held("other", "tiny-d")
	held("other", "tiny-e")
	assert.NotContains(t, d.said(), "stalled", "none of those requests has ended")
	d.stop()
}

func TestPollReturnsWhenTheFilesAreCurrent(t *testing.T) {
	t.Parallel()
	excuses := filepath.Join(t.TempDir(), "not-written-yet.yaml")
	hints := filepath.Join(t.TempDir(), "hints")
	s := newLocalSite(t, fmt.Sprintf("excuses = %q\nschedule = '@yearly'\n[gate]\nbritney_hints = %q", excuses, hints))
	s.hints = hints
	d := s.start()
	d.await(journal.PollFailed, "not-written-yet")

	upload, began := archivetest.WriteSource(t, "tiny", "1", nil), time.Now().Truncate(time.Second)
	s.Publish("incoming", upload)
	s.ok("poll")
	assert.True(t, s.blocks("tiny"))
	assert.Equal(t, "held: it is not vetted until britney's excuses list it", s.rulings()["tiny"].Sentence())
	polled, err := time.Parse(time.RFC3339, regexp.MustCompile(`Last good poll: (.*)`).FindStringSubmatch(readFile(t, s.hints))[1])
	require.NoError(t, err)
	assert.False(t, polled.Before(began))

	s.Publish("shipped", upload)
	s.ok("poll")
	assert.Equal(t, "tiny", d.await(journal.Escaped, "It is in shipped, though the gate does not let it through")["source"])

	s.Write("dists/shipped/InRelease", []byte("forged"))
	s.Publish("incoming", archivetest.WriteSource(t, "tiny", "2", nil))
	o := s.run("poll")
	assert.Equal(t, statusFailure, o.status)
	assert.Contains(t, o.stderr, "do not migrate")
	assert.True(t, s.blocks("tiny"), "the hold needs only the incoming suite")

	s.Publish("shipped", upload)
	require.NoError(t, os.Remove(s.hints))
	require.NoError(t, os.MkdirAll(filepath.Join(s.hints, "obstacle"), 0o700))
	assert.Contains(t, s.run("poll").stderr, "write "+s.hints)
	d.stop()
}

func TestAnOutageIsNoRegressionAndEndsByItself(t *testing.T) {
	t.Parallel()
	s := newGatedSite(t, "sources = ['tiny']\ndependents = 0\n[retry]\npause = '1s'\ngive_up_after = '1s'", "max_wait = '1s'")
	files := map[string]string{"nonce": rand.Text()}
	s.Publish("shipped", archivetest.WriteSource(t, "tiny", "1", files))
	s.Publish("incoming", archivetest.WriteSource(t, "tiny", "2", files))
	require.NoError(t, os.Rename(s.Path("pool"), s.Path("aside")))
	d := s.start(quickly)
	assert.Contains(t, d.await(journal.Concluded, "tiny 2: inconclusive")["message"], "could not supply")
	r := s.rulings()["tiny"]
	assert.Equal(t, gate.Outage, r.Ground)
	assert.True(t, r.Held, "whoever controls a mirror must not be able to open the gate")

	require.NoError(t, os.Rename(s.Path("aside"), s.Path("pool")))
	d.await(journal.Concluded, "tiny 2: unchanged")
	d.stop()
	assert.Len(t, s.reports(), 2)
	assert.False(t, s.blocks("tiny"))
}

func TestARealLibraryIsVettedOnlyThroughWhatLoadsIt(t *testing.T) {
	t.Parallel()
	w := fixture.Workshop(t)
	graph, err := w.Archive.Linkage(t.Context(), fixture.Snapshot(t, w, "bookworm"))
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"glibc": 0, "gcc-12": 1}, graph.Libraries("libsmpp34"))
	assert.Empty(t, graph.Libraries("build-essential"))
	assert.Empty(t, graph.Libraries("meta-gnome3"))
	assert.Subset(t, slices.Collect(maps.Keys(graph.Libraries("openssh"))), []string{"xz-utils", "zlib", "systemd"})
}
