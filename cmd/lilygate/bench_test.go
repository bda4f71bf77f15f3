package main

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/service/control"
	"lilygate/internal/state/config"
	"lilygate/internal/state/journal"
)

func bareSite(b *testing.B, state, text string) *site {
	b.Helper()
	s := &site{t: b, config: filepath.Join(b.TempDir(), "lilygate.toml"), state: state}
	require.NoError(b, os.WriteFile(s.config, fmt.Appendf(nil, "state_dir = %q\n%s", state, text), 0o600))
	return s
}

// megabytes reads a figure of proc_pid_status(5).
func megabytes(b *testing.B, pid int, name string) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	_, rest, _ := strings.Cut(string(status), name+":")
	kilobytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	require.NoError(b, err)
	return kilobytes * 1024 / 1e6
}

// cpuSeconds includes the children that the process has waited for.
func cpuSeconds(b *testing.B, pid int) (seconds float64) {
	b.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	require.NoError(b, err)
	for _, field := range strings.Fields(string(stat))[13:17] {
		ticks, err := strconv.ParseFloat(field, 64)
		require.NoError(b, err)
		seconds += ticks / 100
	}
	return seconds
}

// BenchmarkWatchTrixie has the daemon watch trixie's sources, with trixie as the
// shipped suite too, so that it reads and pairs them all and finds nothing to vet.
func BenchmarkWatchTrixie(b *testing.B) {
	trixie, err := archive.HostSuite(b.Context(), "trixie")
	require.NoError(b, err)
	mirror, err := url.Parse(trixie.URI)
	require.NoError(b, err)
	var requests atomic.Int64
	relay := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		requests.Add(1)
		r.SetURL(mirror)
	}})
	defer relay.Close()

	for name, sources := range map[string]string{"three": `"cjson", "lua5.4", "tiff"`, "all": `"*"`} {
		b.Run(name, func(b *testing.B) {
			s := bareSite(b, b.TempDir(), fmt.Sprintf(`
				suite.trixie = {uri = %q}
				suite.shipped = {uri = %[1]q, dist = "trixie"}
				watch = [{sources = [%s], shipped = "shipped", incoming = "trixie", schedule = "@every 1s"}]`, relay.URL, sources))
			d := s.start()
			d.await(journal.Started, "")
			last := time.Time{}
			awaitPoll := func() {
				for before := last; last.Equal(before); {
					time.Sleep(250 * time.Millisecond)
					status, err := control.Client(filepath.Join(s.state, "control.sock")).Status(b.Context())
					require.NoError(b, err)
					require.Empty(b, status.Watches[0].Fault)
					last = status.Watches[0].LastPoll
				}
			}
			awaitPoll()
			pid := d.cmd.Process.Pid
			peak, cpu := megabytes(b, pid, "VmHWM"), cpuSeconds(b, pid)
			const polls = 20
			requests.Store(0)
			for range polls {
				awaitPoll()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(requests.Load())/polls, "requests/quiet-poll")
			b.ReportMetric((cpuSeconds(b, pid)-cpu)/polls, "cpu-s/quiet-poll")
			b.ReportMetric(peak, "MB-peak-on-changed-index")
			b.ReportMetric(megabytes(b, pid, "VmRSS"), "MB-idle")
			d.stop()
		})
	}
}

// BenchmarkChangedIndex reads trixie's Sources.xz in turn with python3-apt.
func BenchmarkChangedIndex(b *testing.B) {
	w := fixture.Workshop(b)
	snapshot := fixture.Snapshot(b, w, "trixie")
	index := filepath.Join(b.TempDir(), filepath.Base(snapshot.Sources[0].Path))
	require.NoError(b, os.Symlink(w.Blobs.Path(snapshot.Sources[0].SHA256), index))

	for _, glob := range []string{"libpng*", "*"} {
		b.Run(glob, func(b *testing.B) {
			var ours, theirs time.Duration
			for range 7 {
				began := time.Now()
				found, err := w.Archive.Sources(b.Context(), snapshot, config.Watch{Sources: []string{glob}}.Matches)
				require.NoError(b, err)
				ours += time.Since(began)

				out, err := exec.CommandContext(b.Context(), "/usr/bin/python3", "testdata/read_sources.py", index, strings.TrimSuffix(glob, "*")).Output()
				require.NoError(b, err)
				var count, nanoseconds int
				_, err = fmt.Sscan(string(out), &count, &nanoseconds)
				require.NoError(b, err)
				require.Len(b, found, count)
				theirs += time.Duration(nanoseconds)
			}
			b.ReportMetric(float64(ours)/7, "ns/op")
			b.ReportMetric(float64(ours)/float64(theirs), "x-python3-apt")
		})
	}
}

// BenchmarkRealUpdates vets three packages from bookworm to trixie,
// twice. The second campaign finds its chroots, builds and corpus ready.
func BenchmarkRealUpdates(b *testing.B) {
	for _, name := range []string{"cjson", "lua5.4", "tiff"} {
		b.Run(name, func(b *testing.B) {
			args := []string{"vet", name + "/bookworm", name + "/trixie", "--duration", "1m", "--format", "json", "--state-dir", fixture.StateDir(b)}
			for range 2 {
				began := time.Now()
				r := decode[report.Report](b, lilygate(b, args...))
				require.Equal(b, report.Clean, r.Verdict, r.Reason)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric((time.Since(began) - time.Minute).Seconds(), "s-overhead")
				b.ReportMetric(float64(r.Execs())/60, "execs/s")
				b.ReportMetric(float64(r.Change.CodeLinesCovered), "lines-run")
				b.ReportMetric(float64(r.Change.CodeLines), "lines-changed")
			}
		})
	}
}
