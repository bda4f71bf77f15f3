package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/fixture/britneymodel"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/control"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/cache"
	"lilygate/internal/state/statedir"
)

// The simulation runs the real daemon, database and signed archive on a simulated clock. Only the campaigns are played.
const (
	simulatedWait   = 10 * time.Minute
	simulatedConfig = `state_dir = "state"
gate = {britney_hints = "hints", max_wait = "10m"}
retry = {pause = "1m", give_up_after = "3m"}
resources = {cores = 1}
watch = [{sources = ["*"], shipped = "shipped", incoming = "incoming", duration = "2m", dependents = 0, schedule = "@every 5m"}]
suite = {shipped = {uri = %q, keyring = %q}, incoming = {uri = %[1]q, keyring = %[2]q}}
`
)

var (
	simulatedSources       = []string{"aa", "bb", "cc", "dd"}
	simulatedArchitectures = []string{"amd64", "arm64", "s390x"}
)

type conduct string

const (
	honest     conduct = "honest"
	dawdles    conduct = "dawdles in its build, and is clean"
	backdoored conduct = "backdoored"
	stalls     conduct = "stalls its build past the limit"
	unreadable conduct = "unreadable"
)

// upload is one, with what has really become of it.
type upload struct {
	name, version, stanza string
	conduct               conduct
	// vetted says that a campaign has run to its end. answered, rejected and expedited are people's doing.
	vetted, answered, rejected, expedited bool
	// builds counts the architectures for which the archive has built it, and screened those that a screen has read.
	builds, screened int
	// isScreenable says that the shipped version has binaries, and is trusted.
	isScreenable bool
	// delayed is at least the time that lilygate itself has made it wait.
	delayed time.Duration
}

type world struct {
	t       *testing.T
	random  *rand.Rand
	archive *archivetest.Archive
	dir     string
	reader  *vet.Reader
	// passed holds each reason for which a release has migrated.
	passed *sync.Map

	mu                sync.Mutex
	story             []string
	uploads           map[string]*upload
	incoming, shipped map[string]*upload
	outage            bool
	// running is the upload whose campaign runs.
	running  *upload
	building bool
}

func TestNoSequenceOfEventsOpensTheGate(t *testing.T) {
	fixture.InMemory(t)
	var passed sync.Map
	t.Run("seed", func(t *testing.T) {
		for seed := range uint64(12) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, seed, &passed)
				// Each bubble's clock starts anew, so the date steps back as well as forward.
				for range 4 {
					synctest.Test(t, w.live)
				}
			})
		}
	})
	for _, why := range []string{"clean", "answered", "expedited", "overdue"} {
		_, tried := passed.Load(why)
		assert.True(t, tried, "no release passed as %s, so that rule was not tried", why)
	}
}

func newWorld(t *testing.T, seed uint64, passed *sync.Map) *world {
	t.Helper()
	w := &world{
		random: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), passed: passed, story: []string{fmt.Sprint("seed ", seed)},
		uploads: map[string]*upload{}, incoming: map[string]*upload{}, shipped: map[string]*upload{},
	}
	synctest.Test(t, func(*testing.T) { w.archive = archivetest.New(t) })
	for _, name := range simulatedSources {
		w.shipped[name] = &upload{name: name, version: "0", builds: 1, stanza: w.archive.AddSource(archivetest.WriteSource(t, name, "0", nil))}
	}
	require.NoError(t, os.WriteFile(filepath.Join(w.dir, "lilygate.toml"), fmt.Appendf(nil, simulatedConfig, w.archive.URI, w.archive.Keyring), 0o600))
	state, err := statedir.Open(filepath.Join(w.dir, "state"))
	require.NoError(t, err)
	w.reader, err = vet.Connect(t.Context(), state)
	require.NoError(t, err)
	return w
}

// live is one run of the daemon, which ends in a stop or in a crash.
func (w *world) live(t *testing.T) {
	t.Helper()
	w.t = t
	time.Sleep(time.Duration(w.random.IntN(1000)) * time.Hour)
	w.tell("start at %s", time.Now())
	w.publish()
	setup, err := watch.Load(filepath.Join(w.dir, "lilygate.toml"))
	require.NoError(t, err)
	d := assemble(newInstance(w.reader, setup, "test"), w)
	require.NoError(t, d.adopt(setup))
	d.log.Store(new(zerolog.Nop()))

	ctx, stop := context.WithCancel(t.Context())
	var life sync.WaitGroup
	defer life.Wait()
	defer stop()
	life.Go(func() { d.work(ctx, nil, nil, func() {}) })
	life.Go(func() { w.measure(ctx) })
	for range 14 {
		synctest.Wait()
		w.act(d)
	}
	synctest.Wait()
	if w.random.IntN(2) == 0 {
		w.tell("crash")
		database := filepath.Join(w.reader.Dir, cache.DatabaseName)
		before, err := os.ReadFile(database)
		require.NoError(t, err)
		stop()
		life.Wait()
		require.NoError(t, os.WriteFile(database, before, 0o600))
	}
}

func (w *world) tell(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf(format, args...))
}

func pick[T any](w *world, choices ...T) T {
	return choices[w.random.IntN(len(choices))]
}

func (w *world) act(d *Daemon) {
	name := pick(w, simulatedSources...)
	switch pick(w, "upload", "upload", "upload", "build", "wait", "wait", "outage", "decide", "decide", "cancel") {
	case "upload":
		w.upload(name)
	case "build":
		w.build(name)
	case "wait":
		pause := pick(w, time.Minute, simulatedWait/2, 2*simulatedWait)
		w.tell("wait %s", pause)
		time.Sleep(pause)
	case "outage":
		w.mu.Lock()
		w.outage = !w.outage && w.random.IntN(2) == 0
		w.tell("outage: %t", w.outage)
		w.mu.Unlock()
	case "decide":
		w.decide(d, name)
	case "cancel":
		w.upload(name)
		w.poll(d)
		_, err := d.servers.commands.Cancel(w.t.Context(), control.Caller{}, control.Selection{Name: name, Depth: pick(w, "", report.Full, report.Full)})
		w.tell("cancel %s: %v", name, err)
	}
	if w.random.IntN(3) > 0 {
		w.migrate(d)
	}
}

func (w *world) upload(name string) {
	w.mu.Lock()
	u := &upload{name: name, version: fmt.Sprint(len(w.uploads) + 1), conduct: pick(w, honest, dawdles, backdoored, backdoored, stalls, unreadable)}
	u.stanza = w.archive.AddSource(archivetest.WriteSource(w.t, name, u.version, nil))
	u.builds = pick(w, 0, 1, 1)
	if u.conduct == unreadable {
		u.stanza += "no field\n"
	}
	w.uploads[u.version], w.incoming[name] = u, u
	w.tell("upload %s %s: %s", name, u.version, u.conduct)
	w.mu.Unlock()
	w.publish()
}

// build adds an architecture to an upload that has not shipped.
func (w *world) build(name string) {
	w.mu.Lock()
	if u := w.incoming[name]; u != nil && w.shipped[name] != u && u.builds < len(simulatedArchitectures) {
		u.builds++
		w.tell("build %s %s", name, u.version)
	}
	w.mu.Unlock()
	w.publish()
}

func (w *world) publish() {
	for suite, uploads := range map[string]map[string]*upload{"incoming": w.incoming, "shipped": w.shipped} {
		indexes := map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(uploads)) {
			u := uploads[name]
			indexes["main/source/Sources"] += u.stanza + "\n"
			for _, architecture := range simulatedArchitectures[:u.builds] {
				indexes["main/binary-"+architecture+"/Packages"] += listed(name, u.version, u.version, architecture)
			}
		}
		w.archive.PublishRelease(suite, archivetest.Release{Indexes: indexes, Compression: "plain"})
	}
}

func (w *world) decide(d *Daemon, name string) {
	u := w.incoming[name]
	dossier, err := w.reader.Store.Dossier(name)
	require.NoError(w.t, err)
	if u == nil {
		return
	}
	request := review.Request{Source: name, Version: u.version, Reason: "why", Overrule: true}
	request.Action = pick(w, review.Accept, review.Reject, review.Waive, review.Retest, review.Expedite)
	found := false
	for _, release := range dossier.Releases {
		if v := pick(w, release.Vettings...); release.Version == u.version {
			request.Report, found = v.Report, len(v.Findings) > 0
		}
	}
	_, err = d.gate.Record(review.Person{Name: "reviewer"}, request)
	w.tell("%s %s %s: %v", request.Action, name, u.version, err)
	if _, refused := errors.AsType[*review.RefusedError](err); refused {
		return
	}
	require.NoError(w.t, err)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch request.Action {
	case review.Accept:
		// Accepting a report answers only the findings that it has.
		u.rejected, u.answered, u.expedited = false, u.answered || found, true
	case review.Waive:
		u.answered = true
	case review.Reject:
		u.rejected, u.answered = true, u.answered && !found
	case review.Expedite:
		u.expedited = true
	}
}

func (w *world) poll(d *Daemon) {
	_, err := d.gate.Poll(w.t.Context(), control.Caller{}, struct{}{})
	require.NoError(w.t, err)
	synctest.Wait()
}

// migrate is britney in a freeze, where each upload has an unblock.
func (w *world) migrate(d *Daemon) {
	w.poll(d)
	hints, err := os.ReadFile(filepath.Join(w.dir, "hints"))
	require.NoError(w.t, err)
	w.mu.Lock()
	for _, name := range slices.Sorted(maps.Keys(w.incoming)) {
		u := w.incoming[name]
		if w.shipped[name] != u && britneymodel.Migrates(name, u.version, hints, "block block-udeb", "unblock "+name+"/"+u.version) {
			u.isScreenable = w.shipped[name].builds > 0 && w.shipped[name].conduct != backdoored && w.shipped[name].conduct != unreadable && !w.shipped[name].rejected
			why := u.mayPass()
			assert.NotEmpty(w.t, why, "%s %s passes after:\n%s", name, u.version, strings.Join(w.story, "\n"))
			w.passed.Store(why, true)
			w.shipped[name] = u
			w.tell("%s %s migrates", name, u.version)
		}
	}
	w.mu.Unlock()
	w.publish()
}

func (u *upload) mayPass() string {
	switch {
	case u.rejected:
		return ""
	case u.vetted && u.conduct == backdoored && u.answered:
		return "answered"
	case u.vetted && u.conduct == backdoored:
		return ""
	case u.screened < u.builds && !u.expedited && u.isScreenable:
		return ""
	case u.vetted && (u.conduct == honest || u.conduct == dawdles):
		return "clean"
	case u.expedited:
		return "expedited"
	// The daemon looks every 30 seconds, and so may be off by that at each campaign's ends.
	case !u.vetted && u.screened > 0 && u.delayed >= simulatedWait*3/4:
		return "overdue"
	default:
		return ""
	}
}

// measure counts the time in which the daemon is up, and no uploader keeps it busy.
func (w *world) measure(ctx context.Context) {
	const step = 5 * time.Second
	for sleep(ctx, step) == nil {
		w.mu.Lock()
		for _, u := range w.incoming {
			if w.running == nil || !w.building && w.running.name != u.name {
				u.delayed += step
			}
		}
		w.mu.Unlock()
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

func (w *world) step(ctx context.Context, a *activity, u *upload, stage check.Stage, length time.Duration) error {
	set := func(running *upload) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.running, w.building = running, stage == check.Building
	}
	set(u)
	defer set(nil)
	defer a.Begin(stage, "playing")()
	return sleep(ctx, length)
}

func (*world) room(setup *watch.Setup) queue.Room {
	return setup.Room
}

func (w *world) run(ctx context.Context, a *activity, j job.Job, _ queue.Priority) (campaign.Result, error) {
	order, err := orderFor(w.reader, a, j)
	if err != nil {
		return campaign.Result{}, err
	}
	w.mu.Lock()
	u, outage := w.uploads[order.New.Package.Version], w.outage
	w.mu.Unlock()
	if outage {
		return campaign.Result{}, errors.New("HTTP 404")
	}
	if j.Screen {
		binaries, err := w.reader.Archive.Binaries(ctx, j.New.Suite, u.name)
		if err := errors.Join(err, sleep(ctx, 10*time.Second)); err != nil {
			return campaign.Result{}, err
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		u.screened = len(binaries)
		result := campaign.Vouched(j, ledger.Summary{}, "played")
		for _, b := range binaries {
			result.Report.New.Binaries = append(result.Report.New.Binaries, b.Dependency)
		}
		return result, nil
	}
	build := time.Minute
	if u.conduct == dawdles || u.conduct == stalls {
		build = simulatedWait * 3 / 2
	}
	if err := w.step(ctx, a, u, check.Building, build); err != nil {
		return campaign.Result{}, err
	}
	result := campaign.GiveUp(order.Job, errors.New(string(u.conduct)))
	if u.conduct != stalls && u.conduct != unreadable {
		if err := w.step(ctx, a, u, check.Fuzzing, order.Duration); err != nil {
			return campaign.Result{}, err
		}
		result.Report.Verdict, result.Report.Failures = report.Clean, nil
	}
	if u.conduct == backdoored {
		result.Report.Verdict, result.Report.Findings = report.Suspicious, []report.Finding{fixture.Finding("/tmp/" + u.version)}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	u.vetted = true
	return result, nil
}
