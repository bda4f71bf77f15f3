// Package fuzz owns AFL++ and libFuzzer: running them on an instrumented program,
// and reducing what they keep to a corpus.
//
// AFL++ comes from a trusted image and runs outside the jail, so the
// target can neither replace it nor write to its queue. What it reports only
// ever proposes inputs; no verdict rests on the instrumented build.
package fuzz

import (
	"time"

	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

// Target is an instrumented program with the fuzzer that matches it.
type Target struct {
	Program ptrace.Program
	// Tools is a trusted image with the AFL++ that compiled the program.
	Tools []sandbox.Layer
	// LibFuzzer, if set, is the same harness as a program of libFuzzer's.
	LibFuzzer *ptrace.Program
}

// Plan says how to fuzz.
type Plan struct {
	Seeds [][]byte
	// Dictionary is in AFL++'s syntax.
	Dictionary []byte
	// Duration counts from when the fuzzer has tried its seeds.
	Duration time.Duration
	Cores    int
	// Usual, if set, lists the standard system calls. An input that makes another is kept, whatever its coverage.
	Usual []string
}

// Update is news from a running fuzzer.
type Update struct {
	// Inputs are those that it kept since the last update, crashes and hangs included.
	Inputs [][]byte
	Stats  Stats
	// Last marks the update that follows the fuzzer's end.
	Last bool
}

// Reply answers an update.
type Reply struct {
	// Inputs were found in another way, and are worth mutating.
	Inputs [][]byte
	Stop   bool
}

// Stats sums up all instances.
type Stats struct {
	Elapsed time.Duration
	Execs   int64
	// Edges is the coverage of the instance that has the most.
	Edges int
	// LibFuzzerExecs is the part of Execs that libFuzzer ran, by the target's own word.
	LibFuzzerExecs int64
	// Checked says that AFL++'s executions were held against the usual calls.
	Checked bool
}

const (
	// startLimit is how long AFL++ may take over its seeds.
	startLimit = 10 * time.Minute
	// execLimit is when one execution counts as a hang.
	execLimit = 250 * time.Millisecond
	// memoryPerCore leaves room for a target that fills its address space.
	memoryPerCore    = 3 << 30
	processesPerCore = 256
)

// order is a program and a plan in the first request, and a reply in the rest.
type order struct {
	Program ptrace.Program
	Plan    Plan
	Reply   Reply
}

func (t Target) spec(cores int, duration time.Duration) sandbox.Spec {
	return sandbox.Spec{Root: t.Program.Root, Tools: t.Tools, Limits: sandbox.Limits{
		Time:      2*startLimit + duration,
		Memory:    int64(cores+1) * memoryPerCore,
		Processes: (cores + 1) * processesPerCore,
	}}
}
