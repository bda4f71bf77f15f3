package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/control"
	"lilygate/internal/state/journal"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// fill stores so many reports, one in fifty of them open, with ten corpus inputs
// for each, a job for every third, and a release at the gate for every fiftieth.
func fill(b *testing.B, reports int, address string) *site {
	b.Helper()
	const batch = 2000
	state, err := statedir.Open(b.TempDir())
	require.NoError(b, err)
	for first := 0; first < reports; first += batch {
		var (
			outcomes   []store.Outcome
			entries    []queue.Entry
			candidates []review.Candidate
		)
		for n := first; n < first+batch; n++ {
			name, version, inputs := fmt.Sprintf("source%d", n/3), 2+n%3, 0
			if n%100 == 0 {
				inputs = 1000
			}
			o := fixture.Outcome(name, version, report.Clean, time.Now(), inputs)
			if n%50 == 1 {
				o = fixture.Outcome(name, version, report.Suspicious, time.Now(), inputs)
				o.Queued, entries, candidates = true, append(entries, fixture.Entry(name, version, queue.Normal)), append(candidates, fixture.Candidate(name, version))
			}
			if outcomes = append(outcomes, o); n%3 == 0 {
				entries = append(entries, fixture.Entry(name, 9, queue.Backlog))
			}
		}
		_, err := state.Store.Enqueue(entries, queue.All)
		require.NoError(b, err)
		require.NoError(b, state.Store.Nominate(candidates, nil, time.Now()))
		require.NoError(b, state.Store.File(outcomes...))
	}
	// The watch covers the jobs, and its archive never answers, so they stay as they are.
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	b.Cleanup(silent.Close)
	return bareSite(b, state.Dir, fmt.Sprintf(`
		review.listen = %[3]q
		gate.britney_hints = "hints"
		suite.incoming = {uri = %[1]q, keyring = %[2]q}
		suite.shipped = {uri = %[1]q, keyring = %[2]q}
		watch = [{sources = ["*"], shipped = "shipped", incoming = "incoming"}]`, silent.URL, archivetest.New(b).Keyring, address))
}

// BenchmarkScale compares 100,000 reports and a million inputs with a tenth of that.
func BenchmarkScale(b *testing.B) {
	const rounds = 15
	address := fixture.FreePort(b)
	sites, times := []*site{fill(b, 10_000, address), fill(b, 100_000, address)}, [2]map[string][]time.Duration{{}, {}}
	for round := range rounds {
		for i, s := range sites {
			measure := func(name string, work func()) {
				began := time.Now()
				work()
				times[i][name] = append(times[i][name], time.Since(began))
			}
			var d *service
			measure("start", func() {
				d = s.start()
				d.await(journal.Started, "")
			})
			// At its start the daemon also writes the gate's file, which no page waits for.
			for before := -1.0; before != cpuSeconds(b, d.cmd.Process.Pid); time.Sleep(200 * time.Millisecond) {
				before = cpuSeconds(b, d.cmd.Process.Pid)
			}
			measure("jobs", func() {
				page, err := control.Client(filepath.Join(s.state, "control.sock")).Queue(b.Context(), 50)
				require.NoError(b, err)
				require.Len(b, page, 50)
			})
			token := strings.TrimSpace(s.ok("token", "create", fmt.Sprint("round", round)).stdout)
			show := func(path string, rows int) {
				request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+address+path, nil)
				require.NoError(b, err)
				request.Header.Set("Authorization", "Bearer "+token)
				response, err := http.DefaultClient.Do(request)
				require.NoError(b, err)
				defer response.Body.Close()
				page, err := io.ReadAll(response.Body)
				require.NoError(b, err)
				require.Equal(b, rows, strings.Count(string(page), "data-row"))
			}
			show("/", 50) // The first page parses the templates.
			measure("open", func() { show("/", 50) })
			measure("deep", func() { show("/?status=any&after=0000000000000100", 50) })
			measure("search", func() { show("/?status=any&q=absent", 0) })
			d.stop()
		}
	}
	median := func(times []time.Duration) float64 { return slices.Sorted(slices.Values(times))[rounds/2].Seconds() }
	b.ReportMetric(0, "ns/op")
	for name, large := range times[1] {
		b.ReportMetric(1000*median(large), "ms-"+name)
		b.ReportMetric(median(large)/median(times[0][name]), "x-"+name)
	}
}
