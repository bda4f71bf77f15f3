package probe

import (
	"bytes"
	"errors"
	"os"

	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/tracee"

	"golang.org/x/sys/unix"
)

// breakpoints sets and clears those of the sites. They are in the files, so that
// they are there however a binary comes to be loaded. While there is a fork
// server, whose files are busy, they change in its memory.
type breakpoints struct {
	*sites
	runner *ptrace.Runner
	// unwritten says whether each site is to be armed, where its file may not say so yet.
	unwritten map[*site]bool
	files     map[string]*os.File
}

func newBreakpoints(s *sites, r *ptrace.Runner) *breakpoints {
	b := &breakpoints{sites: s, runner: r, unwritten: map[*site]bool{}, files: map[string]*os.File{}}
	for _, site := range s.all {
		b.unwritten[site] = true
	}
	r.BeforeExec = b.flush
	return b
}

func (s *site) code(armed bool) []byte {
	if armed {
		return breakpoint
	}
	return s.original
}

// set takes effect at the next run. A breakpoint that lingers in a file costs only a stop.
func (b *breakpoints) set(s *site, armed bool) {
	b.unwritten[s] = armed
	if server, space, running := b.runner.Server(); running {
		if address, mapped := space.Address(s.at); mapped {
			server.Write(address, s.code(armed))
		} else if b.write(s, armed) != nil || b.closeFiles() != nil {
			b.runner.Stop() // The next exec tries again, and says what is wrong.
		}
	}
}

func (b *breakpoints) flush() error {
	for s, armed := range b.unwritten {
		if err := b.write(s, armed); err != nil {
			return errors.Join(err, b.closeFiles())
		}
	}
	clear(b.unwritten)
	return b.closeFiles()
}

func (b *breakpoints) write(s *site, armed bool) error {
	if b.files[s.at.Path] == nil {
		file, err := os.OpenFile(s.at.Path, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		b.files[s.at.Path] = file
	}
	_, err := b.files[s.at.Path].WriteAt(s.code(armed), int64(s.at.Offset))
	return err
}

// closeFiles must follow write, since a file that is open for writing cannot be executed.
func (b *breakpoints) closeFiles() (err error) {
	for _, file := range b.files {
		err = errors.Join(err, file.Close())
	}
	clear(b.files)
	return err
}

// stepOver lets a thread that stopped at a site go on as if there were no
// breakpoint. It returns nil if the trap was the program's own. spaces holds each
// thread's mappings as last read, since reading them costs more than all the rest.
func (b *breakpoints) stepOver(t tracee.Thread, spaces map[int]tracee.AddressSpace, registers *unix.PtraceRegs) *site {
	if unix.PtraceGetRegs(t.PID, registers) != nil {
		return nil
	}
	if spaces[t.PID] == nil {
		_, spaces[t.PID], _ = b.runner.Server()
	}
	pc := registers.PC() - trapLength
	at, _ := spaces[t.PID].Find(pc)
	if b.byPlace[at] == nil {
		spaces[t.PID] = t.AddressSpace()
		at, _ = spaces[t.PID].Find(pc)
	}
	s := b.byPlace[at]
	if s == nil || bytes.Equal(s.original, breakpoint) {
		return nil
	}
	registers.SetPC(pc)
	t.Write(pc, s.original)
	if unix.PtraceSetRegs(t.PID, registers) != nil {
		return nil
	}
	return s
}

// rearm puts a breakpoint back once its instruction has run.
func rearm(t tracee.Thread, address uint64) ptrace.Step {
	return func(bool) ptrace.Step {
		t.Write(address, breakpoint)
		return nil
	}
}
