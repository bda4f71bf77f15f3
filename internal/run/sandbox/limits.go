package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"sync"
	"time"
)

// Limits bounds a sandbox. A zero field takes its default.
type Limits struct {
	// Time is the sandbox's whole life. By default it is a day.
	Time time.Duration
	// Silence is the longest time without output. By default it equals Time.
	Silence time.Duration
	// Memory, Disk and Output are in bytes.
	Memory, Disk, Output int64
	// Processes counts threads too.
	Processes int
}

const (
	defaultTime      = 24 * time.Hour
	defaultMemory    = 8 << 30
	defaultDisk      = 32 << 30
	defaultOutput    = 256 << 20
	defaultProcesses = 2048
)

// within fills in the defaults, and holds memory and disk to the ceiling's.
func (l Limits) within(ceiling Limits) Limits {
	l.Time = cmp.Or(l.Time, defaultTime)
	l.Silence = cmp.Or(l.Silence, l.Time)
	l.Memory = min(cmp.Or(l.Memory, ceiling.Memory, defaultMemory), cmp.Or(ceiling.Memory, math.MaxInt64))
	l.Disk = min(cmp.Or(l.Disk, ceiling.Disk, defaultDisk), cmp.Or(ceiling.Disk, math.MaxInt64))
	l.Output = cmp.Or(l.Output, defaultOutput)
	l.Processes = cmp.Or(l.Processes, defaultProcesses)
	return l
}

// LimitError says that a sandbox was stopped at one of its limits.
type LimitError struct {
	// What completes "it ...": "ran for more than 6h0m0s", for one.
	What string
	// DiskFull says that the host ran out of room before the sandbox reached its limit.
	DiskFull bool
}

func (e *LimitError) Error() string {
	return "stopped because it " + e.What
}

func breach(format string, args ...any) *LimitError {
	return &LimitError{What: fmt.Sprintf(format, args...)}
}

func memoryBreach(limit int64) *LimitError {
	return breach("used more than %d MiB of memory", limit>>20)
}

// meter holds a sandbox to its limits on output and silence.
type meter struct {
	limits Limits
	stop   func(error)
	quiet  *time.Timer

	mu      sync.Mutex
	written int64
	// failure is why some of the output was dropped.
	failure error
	// tail is the end of the output, for explaining a sandbox that died.
	tail []byte
}

const tailSize = 512

func newMeter(limits Limits, stop func(error)) *meter {
	return &meter{
		limits: limits,
		stop:   stop,
		quiet:  time.AfterFunc(limits.Silence, func() { stop(breach("printed nothing for %s", limits.Silence)) }),
	}
}

// to returns a writer that passes metered output on to w, which may be nil.
func (m *meter) to(w io.Writer) io.Writer {
	return &meteredWriter{meter: m, w: cmp.Or(w, io.Discard)}
}

func (m *meter) fail(err error) {
	m.failure = err
	m.stop(err)
}

// dropped returns why output was lost, if any was.
func (m *meter) dropped() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.failure
}

func (m *meter) lastWords() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return string(m.tail)
}

type meteredWriter struct {
	*meter
	w io.Writer
}

// Write never fails, so that the sandbox is not left blocked on a full pipe.
func (m *meteredWriter) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.quiet.Reset(m.limits.Silence)
	if m.written += int64(len(p)); m.written > m.limits.Output {
		m.fail(breach("printed more than %d KiB", m.limits.Output>>10))
		return len(p), nil
	}
	m.tail = append(m.tail, p[max(0, len(p)-tailSize):]...)
	m.tail = m.tail[max(0, len(m.tail)-tailSize):]
	if _, err := m.w.Write(p); err != nil {
		m.fail(fmt.Errorf("keep the sandbox's output: %w", err))
	}
	return len(p), nil
}
