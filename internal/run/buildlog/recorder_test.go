package buildlog

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServersOnTheLoopbackCrowdOutNoAddress(t *testing.T) {
	r := NewRecorder(nil)
	step := r.Exec(0, Handle{System: true, Name: func() string { return "true" }}, nil, nil, nil)
	for port := range 2 * maxPeers {
		r.Reach(step, fmt.Sprint("127.0.0.1:", 8000+port))
	}
	peers := []string{"[::1]:53", "192.0.2.1:80"}
	for _, peer := range peers {
		r.Reach(step, peer)
	}
	assert.Equal(t, peers, r.Finish(nil).Steps[step].Peers)
}

func BenchmarkLimitWatchedBuild(b *testing.B) {
	program := Handle{System: true, Name: func() string { return "true" }}
	for b.Loop() {
		r := NewRecorder(nil)
		for range maxNodes - 1 { // A record starts with one step and one file.
			r.Exec(0, program, nil, nil, nil)
		}
		assert.ErrorContains(b, r.Err(), "more than 4000000 programs and files")
	}
}

func TestTooManyReadsEndTheWatch(t *testing.T) {
	h := Handle{System: true, Name: func() string { return "true" }, View: func(func([]byte)) {}}
	r := NewRecorder(nil)
	r.reads = maxReads - 1
	step := r.Exec(0, h, nil, nil, nil)
	r.Read(step, h)
	r.Read(step, h)
	require.NoError(t, r.Err(), "a step's reading of one file counts once")
	r.Read(r.Exec(0, h, nil, nil, nil), h)
	assert.ErrorContains(t, r.Err(), "or 100000000 reads")
}
