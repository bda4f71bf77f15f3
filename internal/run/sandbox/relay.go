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

// newRelays returns one relay twice if both streams go to one log, which so
// keeps the order in which they were written.
func newRelays() (stdout, stderr *relay) {
	stdout = newRelay(os.Stdout)
	outInfo, outErr := os.Stdout.Stat()
	errInfo, errErr := os.Stderr.Stat()
	if outErr == nil && errErr == nil && os.SameFile(outInfo, errInfo) {
		return stdout, stdout
	}
	return stdout, newRelay(os.Stderr)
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
