package fuzz

import (
	"bytes"
	"encoding/binary"
	"io"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/corpus"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

const (
	// inputsPerCall is how many inputs are kept for one call with the same arguments,
	// and inputsPerName how many whatever those are.
	inputsPerCall = 3
	inputsPerName = 200

	inputSegment = "__AFL_SHM_FUZZ_ID"
)

// forkServersCalls are those that AFL++'s runtime and the allocator make for each input.
var forkServersCalls = strings.Fields("read write close wait4 kill brk mremap mprotect set_robust_list rt_sigaction exit exit_group restart_syscall")

// sentinel checks every execution. AFL++ keeps an input only if it adds
// coverage; the sentinel keeps one that makes a call outside the standard set.
type sentinel struct {
	feed ptrace.Feed

	mu     sync.Mutex
	posted bool
	counts map[string]int
	kept   [][]byte
}

func (s *sentinel) meet(launched sandbox.Launched) func(sandbox.Call) {
	var segment []byte
	if id, err := strconv.Atoi(launched.Segments[inputSegment]); err == nil && s.feed == ptrace.Harness {
		segment, _ = unix.SysvShmAttach(id, 0, unix.SHM_RDONLY) // Without it, the file has the input.
	}
	// The target waits, so AFL++ has not gone on to another input.
	current := func() []byte {
		if len(segment) > 4 {
			return bytes.Clone(segment[4:min(len(segment), 4+int(binary.NativeEndian.Uint32(segment)))])
		}
		input, _ := io.ReadAll(io.NewSectionReader(launched.Stdin, 0, corpus.MaxInputSize))
		return input
	}
	return func(call sandbox.Call) {
		event := tracee.Describe(call)
		key := event.Call + "(" + strings.Join(event.Args, "\x00")
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.posted = true; s.counts[key] == inputsPerCall || s.counts[event.Call] == inputsPerName {
			return
		}
		if input := current(); len(input) > 0 {
			s.counts[key], s.counts[event.Call], s.kept = s.counts[key]+1, s.counts[event.Call]+1, append(s.kept, input)
		}
	}
}

// take returns the inputs that were kept since the last time, and whether any call was heard at all.
func (s *sentinel) take() (inputs [][]byte, posted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inputs, s.kept = s.kept, nil
	return inputs, s.posted
}
