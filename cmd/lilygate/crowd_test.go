package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/fixture"
	"lilygate/internal/fixture/gallery"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/journal"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// crowdedState holds so many candidates, each with an open finding, and one more whose change has 100,000 lines in 500 files.
func crowdedState(b *testing.B, count int) (dir, large string) {
	b.Helper()
	state, err := statedir.Open(b.TempDir())
	require.NoError(b, err)
	var (
		outcomes   []store.Outcome
		entries    []queue.Entry
		candidates []review.Candidate
		files      []txtar.File
	)
	for n := range count {
		name := fmt.Sprint("source", n)
		o := fixture.Outcome(name, 2, report.Suspicious, time.Now(), 0)
		o.Queued = true
		outcomes = append(outcomes, o)
		entries, candidates = append(entries, fixture.Entry(name, 2, queue.Normal)), append(candidates, fixture.Candidate(name, 2))
	}
	_, err = state.Store.Enqueue(entries, queue.All)
	require.NoError(b, err)
	require.NoError(b, state.Store.Nominate(candidates, nil, time.Now()))
	require.NoError(b, state.Store.File(outcomes...))
	for n := range 500 {
		files = append(files, txtar.File{Name: fmt.Sprintf("src/part%d.c", n), Data: []byte(strings.Repeat("s\ttotal += weigh(table, cursor->position);\n", 200))})
	}
	return state.Dir, fixture.Vet(b, state.Store, "large", 2, report.Clean, gallery.Report(b, state.Blobs, "static", files...)).ID
}

// BenchmarkCrowd sends 200 requests at once for each of the heavy pages, with 5,000 candidates at the gate. Each answer waits a second
// to be read, as on a slow line. Each page has a daemon of its own, whose peak is that of its whole life.
func BenchmarkCrowd(b *testing.B) {
	const requests = 200
	dir, large := crowdedState(b, 5000)
	// The watch covers the candidates, and its archive never answers, so they stay as they are.
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	b.Cleanup(silent.Close)
	address := fixture.FreePort(b)
	s := bareSite(b, dir, fmt.Sprintf(`
		review.listen = %[3]q
		gate.britney_hints = "hints"
		suite.incoming = {uri = %[1]q, keyring = %[2]q}
		suite.shipped = {uri = %[1]q, keyring = %[2]q}
		watch = [{sources = ["*"], shipped = "shipped", incoming = "incoming"}]`, silent.URL, archivetest.New(b).Keyring, address))
	b.ReportMetric(0, "ns/op")
	for name, path := range map[string]string{"gate": "/gate", "gate-api": "/api/v1/gate", "queue": "/?limit=500", "report": "/reports/" + large} {
		d := s.start()
		d.await(journal.Started, "")
		token := strings.TrimSpace(s.ok("token", "create", name).stdout)
		var done sync.WaitGroup
		for range requests {
			done.Go(func() {
				request, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+address+path, nil)
				request.Header.Set("Authorization", "Bearer "+token)
				response, err := http.DefaultClient.Do(request)
				if !assert.NoError(b, err) {
					return
				}
				defer response.Body.Close()
				time.Sleep(time.Second)
				size, err := io.Copy(io.Discard, response.Body)
				assert.NoError(b, err)
				assert.Equal(b, http.StatusOK, response.StatusCode)
				assert.Greater(b, size, int64(100<<10))
			})
		}
		done.Wait()
		b.ReportMetric(megabytes(b, d.cmd.Process.Pid, "VmHWM"), "MB-peak-"+name)
		b.ReportMetric(cpuSeconds(b, d.cmd.Process.Pid), "cpu-s-"+name)
		d.stop()
	}
}
