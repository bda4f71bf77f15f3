package web

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"lilygate/internal/policy/gate"
	"lilygate/internal/show/render"
)

// However many requests come at once, only so many answers are being made, and only so many bytes wait for slow readers.
const (
	maxMaking  = 4
	maxSending = 64 << 20
)

// unsent is an answer that is being made.
type unsent struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (u *unsent) WriteHeader(status int)         { u.status = status }
func (u *unsent) Write(data []byte) (int, error) { return u.body.Write(data) }

// inTurn has a handler wait its turn. A decision takes none, so that no crowd of readers can hold it up.
func inTurn(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		answer := &unsent{ResponseWriter: v.w, status: http.StatusOK}
		var room int64
		err := v.take(func() error {
			v.w = answer
			defer func() { v.w = answer.ResponseWriter }()
			if err := serve(v); err != nil {
				return err
			}
			room = min(int64(answer.body.Cap()), maxSending)
			return v.sending.Acquire(v.r.Context(), room)
		})
		if err != nil {
			return err
		}
		defer v.sending.Release(room)
		v.w.WriteHeader(answer.status)
		_, _ = answer.body.WriteTo(v.w) // The caller has gone.
		return nil
	}
}

// take does some work in a turn.
func (v *visit) take(work func() error) error {
	if err := v.making.Acquire(v.r.Context(), 1); err != nil {
		return err
	}
	defer v.making.Release(1)
	return work()
}

// wholeGate is every ruling at one moment, in order of name. Nothing changes it.
type wholeGate struct {
	rulings []gate.Ruling
	json    func() ([]byte, error)
	err     error
}

// gateReader lets the requests that come together share one reading of the whole gate.
type gateReader struct {
	mu sync.Mutex
	// begun counts the readings that have started.
	begun  atomic.Int64
	latest wholeGate
}

// read returns a reading that began after it was called, so it shows every decision that was made before.
func (g *gateReader) read(daemon Daemon) wholeGate {
	before := g.begun.Load()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.begun.Load() > before {
		return g.latest
	}
	g.begun.Add(1)
	rulings, err := daemon.Desk().Ask("", "")
	slices.SortStableFunc(rulings, func(a, b gate.Ruling) int { return cmp.Compare(a.Source, b.Source) })
	g.latest = wholeGate{rulings: rulings, err: err, json: sync.OnceValues(func() ([]byte, error) {
		var text bytes.Buffer
		err := render.WriteJSON(&text, rulings)
		return text.Bytes(), err
	})}
	return g.latest
}
