package buildflow

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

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
