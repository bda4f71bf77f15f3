package sandbox

import (
	"io"
	"os"
)

// relay is a pipe that any of the sandbox's users may open again by name, and
// whose content goes on to the host.
type relay struct {
	in   *os.File
	err  error
	done chan struct{}
}

func newRelay(to io.Writer) *relay {
	r := &relay{done: make(chan struct{})}
	out, in, err := os.Pipe()
	if err != nil {
		close(r.done)
		r.err = err
		return r
	}
	r.in, r.err = in, in.Chmod(0o622)
	go func() {
		defer close(r.done)
		defer out.Close()
		_, _ = io.Copy(to, out) // If the host has stopped reading, the sandbox is ending.
	}()
	return r
}

// close returns when all writers are gone and their output is passed on.
func (r *relay) close() {
	_ = r.in.Close()
	<-r.done
}
