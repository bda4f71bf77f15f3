// Package footprint owns the question of which shipped files a target uses.
package footprint

import (
	"slices"
	"sync"

	"lilygate/internal/model/trace"
)

const (
	// maxPaths bounds a footprint; a fuzzed interpreter names files without end.
	maxPaths = 50_000
	// The tracer drops events, and cuts names, from about these sizes on.
	fullTrace = 2000
	fullName  = 255
)

var (
	openCalls = []string{"open", "openat", "openat2", "execve", "execveat"}
	lookCalls = []string{"stat", "lstat", "newfstatat", "statx", "access", "faccessat", "faccessat2", "readlink", "readlinkat"}
)

// Footprint gathers the files that a target's traces name. The zero value is
// empty, and it is safe for concurrent use.
type Footprint struct {
	mutex sync.Mutex
	// paths says of each name whether it was opened or executed, or only looked at.
	paths map[string]bool
	// partial is set once a trace may have left a file out.
	partial bool
}

// Add takes in one trace. A file has to be opened before it can be mapped.
func (f *Footprint) Add(run trace.Trace) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.paths == nil {
		f.paths = map[string]bool{}
	}
	f.partial = f.partial || len(run.Events) >= fullTrace || run.Ending.TimedOut
	for _, event := range run.Events {
		opens := slices.Contains(openCalls, event.Call)
		if len(event.Args) == 0 || event.Args[0] == "" || !opens && !slices.Contains(lookCalls, event.Call) {
			continue
		}
		if name := event.Args[0]; len(name) >= fullName || len(f.paths) >= maxPaths {
			f.partial = true
		} else {
			f.paths[name] = f.paths[name] || opens
		}
	}
}
