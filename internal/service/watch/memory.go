package watch

import (
	"runtime/debug"
	"sync"
)

// frugalGC is the heap's slack, in percent, while indexes are read.
const frugalGC = 10

var frugality struct {
	sync.Mutex
	readers, usual int
}

// frugally keeps the heap small until the function that it returns is called.
// Two whole indexes may pass through, and then the daemon sleeps for hours.
func frugally() (end func()) {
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
