package watch

import (
	"os"
	"runtime/debug"
	"slices"
	"sync"
)

const (
	// frugalGC is the heap's slack, in percent, while indexes are read.
	frugalGC = 10
	// smallIndex is the packed size below which reading an index costs less than saving memory would.
	smallIndex = 16 << 10
)

var frugality struct {
	sync.Mutex
	readers, usual int
}

// frugally keeps the heap small until the function that it returns is called.
// Two whole indexes may pass through, and then the daemon sleeps for hours.
func (r *Round) frugally() (end func()) {
	if !slices.ContainsFunc(r.read, r.isLarge) {
		return func() {}
	}
	frugality.Lock()
	defer frugality.Unlock()
	frugality.readers++
	if frugality.readers == 1 {
		frugality.usual = debug.SetGCPercent(frugalGC)
	}
	return func() {
		frugality.Lock()
		defer frugality.Unlock()
		frugality.readers--
		if frugality.readers == 0 {
			debug.SetGCPercent(frugality.usual)
			debug.FreeOSMemory()
		}
	}
}

func (r *Round) isLarge(suite reading) bool {
	for _, snapshot := range suite.snapshot.Chain() {
		for _, index := range snapshot.Sources {
			if info, err := os.Stat(r.reader.Blobs.Path(index.SHA256)); err == nil && info.Size() >= smallIndex {
				return true
			}
		}
	}
	return false
}
