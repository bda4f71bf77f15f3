package daemon

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/control"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/statedir"
)

// listed returns a binary package's entry in an index. The archive has no file for it.
func listed(source, sourceVersion, version, architecture string) string {
	return fmt.Sprintf("Package: %s\nSource: %[1]s (%s)\nVersion: %s\nArchitecture: %s\nFilename: pool/%[1]s\nSize: 1\nSHA256: %[5]s\n\n",
		source, sourceVersion, version, architecture, digest.Key(source, version, architecture))
}

// distribution is a signed archive with the suites shipped and incoming, for a test on a simulated clock.
type distribution struct {
	*archivetest.Archive
	t      *testing.T
	dscs   map[string]string
	suites map[string]map[string]archivetest.Release
}

func newDistribution(t *testing.T) *distribution {
	t.Helper()
	fixture.InMemory(t)
	d := &distribution{archivetest.New(t), t, map[string]string{}, map[string]map[string]archivetest.Release{"shipped": {}, "incoming": {}}}
	d.publish()
	return d
}

// put makes a version the one that a suite has of a source. Each build is an architecture, with "+b1" after it for a binNMU.
func (d *distribution) put(suite, name, version string, builds ...string) {
	if d.dscs[name+version] == "" {
		d.dscs[name+version] = archivetest.WriteSource(d.t, name, version, nil)
	}
	r := archivetest.Release{Sources: []string{d.dscs[name+version]}}
	for _, build := range builds {
		architecture, _, _ := strings.Cut(build, "+")
		r.Binaries = append(r.Binaries, archivetest.Binary{
			Name: name, Source: name + " (" + version + ")", Version: version + build[len(architecture):], Architecture: architecture,
		})
	}
	d.suites[suite][name] = r
}

// update ships version 1 of each source, and uploads version 2.
func (d *distribution) update(names ...string) {
	for _, name := range names {
		d.put("shipped", name, "1", "amd64")
		d.put("incoming", name, "2", "amd64")
	}
	d.publish()
}

func (d *distribution) migrate(names ...string) {
	for _, name := range names {
		d.suites["shipped"][name] = d.suites["incoming"][name]
	}
	d.publish()
}

func (d *distribution) publish() {
	for suite, sources := range d.suites {
		whole := archivetest.Release{Compression: "plain"}
		for _, name := range slices.Sorted(maps.Keys(sources)) {
			whole.Sources, whole.Binaries = append(whole.Sources, sources[name].Sources...), append(whole.Binaries, sources[name].Binaries...)
		}
		d.PublishRelease(suite, whole)
	}
}

// installation is the real daemon and database. Its jobs are simulated, and take a minute for a screen and an hour for a campaign.
type installation struct {
	*Daemon
	t    testing.TB
	dir  string
	stop func()
	// play changes the clean report of a job.
	play func(job.Job, *report.Report)

	mu   sync.Mutex
	said bytes.Buffer
	// began names each job that has, as "screen SOURCE" or "full SOURCE".
	began []string
}

// install makes one with a watch on the distribution. settings are the watch's, and may go on with other tables.
func (d *distribution) install(settings string) *installation {
	in := &installation{t: d.t, dir: d.t.TempDir(), play: func(job.Job, *report.Report) {}, stop: func() {}}
	d.start(in, settings)
	return in
}

func (d *distribution) start(in *installation, settings string) {
	in.start(fmt.Sprintf(`suite = {shipped = {uri = %q, keyring = %q}, incoming = {uri = %[1]q, keyring = %[2]q}}
		[[watch]]
		shipped = "shipped"
		incoming = "incoming"
		dependents = 0
		%s`, d.URI, d.Keyring, settings))
	synctest.Wait()
}

func (in *installation) start(config string) {
	in.stop()
	path := filepath.Join(in.dir, "lilygate.toml")
	const head = "state_dir = 'state'\ngate = {britney_hints = 'hints', max_wait = '3h'}\nresources = {cores = 2}\n"
	require.NoError(in.t, os.WriteFile(path, []byte(head+config), 0o600))
	setup, err := watch.Load(path)
	require.NoError(in.t, err)
	state, err := statedir.Open(setup.StateDir)
	require.NoError(in.t, err)
	reader, err := vet.Connect(in.t.Context(), state)
	require.NoError(in.t, err)
	d := assemble(newInstance(reader, setup, "test"), in)
	require.NoError(in.t, d.adopt(setup))
	d.log.Store(new(zerolog.New(in)))

	ctx, cancel := context.WithCancel(in.t.Context())
	var life sync.WaitGroup
	in.Daemon, in.stop = d, func() {
		cancel()
		life.Wait()
	}
	in.t.Cleanup(in.stop)
	life.Go(func() { d.work(ctx, nil, nil, func() {}) })
}

func (in *installation) Write(line []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.said.Write(line)
}

func (*installation) room(setup *watch.Setup) queue.Room {
	return setup.Room
}

func (in *installation) run(ctx context.Context, _ *activity, j job.Job, _ queue.Priority) (campaign.Result, error) {
	result, length := campaign.Vouched(j, ledger.Summary{Lines: &ledger.Counts{Ran: 1, Screened: 1}}, "simulated"), time.Hour
	r := &result.Report
	if j.Screen {
		length = time.Minute
	}
	in.mu.Lock()
	in.began = append(in.began, fmt.Sprint(r.Depth, " ", r.Source))
	in.mu.Unlock()
	binaries, err := in.reader.Archive.Binaries(ctx, j.New.Suite, r.Source)
	err = archive.BarInstaller(err)
	for _, b := range binaries {
		r.New.Binaries = append(r.New.Binaries, b.Dependency)
	}
	if err := cmp.Or(err, sleep(ctx, length)); err != nil {
		return campaign.Result{}, err
	}
	in.play(j, r)
	r.Conclude(*r.Ledger)
	return result, nil
}

// finds has each job find something in a binary package whose name, version or architecture has a word.
func (in *installation) finds(word string) {
	in.play = func(_ job.Job, r *report.Report) {
		for _, b := range r.New.Binaries {
			if strings.Contains(b.Name+b.Version+b.Architecture, word) {
				r.Findings = []report.Finding{fixture.Finding("/tmp/" + word)}
			}
		}
	}
}

// after polls, lets time pass, and returns the ground of each source, with "held " before it if the hint file blocks it.
func (in *installation) after(while time.Duration) map[string]string {
	in.t.Helper()
	_, err := in.gate.Poll(in.t.Context(), control.Caller{}, struct{}{})
	require.NoError(in.t, err)
	time.Sleep(while)
	synctest.Wait()
	in.gate.tend()
	rulings, err := in.gate.Desk().Ask("", "")
	require.NoError(in.t, err)
	hints, err := os.ReadFile(filepath.Join(in.dir, "hints"))
	require.NoError(in.t, err)
	grounds := map[string]string{}
	for _, r := range rulings {
		grounds[r.Source] = string(r.Ground)
		if bytes.Contains(hints, []byte("block "+r.Source+"\n")) {
			grounds[r.Source] = "held " + grounds[r.Source]
		}
	}
	return grounds
}

// story returns the jobs that have begun since it was last asked.
func (in *installation) story() (began []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	began, in.began = in.began, nil
	return began
}

func (in *installation) journal() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.said.String()
}
