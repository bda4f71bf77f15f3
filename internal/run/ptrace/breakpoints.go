package ptrace

import (
	"bytes"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// breakpoints sets and clears those of the sites. They are in the files, so that
// they are there however a binary comes to be loaded. While there is a fork
// server, whose files are busy, they change in its memory.
type breakpoints struct {
	*sites
	runner *runner
	// unwritten says whether each site is to be armed, where its file may not say so yet.
	unwritten map[*site]bool
	files     map[string]*os.File
}

func newBreakpoints(s *sites, r *runner) *breakpoints {
	b := &breakpoints{sites: s, runner: r, unwritten: map[*site]bool{}, files: map[string]*os.File{}}
	for _, site := range s.all {
		b.unwritten[site] = true
	}
	r.beforeExec = b.flush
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
	if server := b.runner.server; server != nil {
		if address, mapped := server.space.address(s.at); mapped {
			tracee{pid: server.pid}.write(address, s.code(armed))
		} else if b.write(s, armed) != nil || b.closeFiles() != nil {
			b.runner.stop() // The next exec tries again, and says what is wrong.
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
	if b.files[s.at.path] == nil {
		file, err := os.OpenFile(s.at.path, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		b.files[s.at.path] = file
	}
	_, err := b.files[s.at.path].WriteAt(s.code(armed), int64(s.at.offset))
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
func (b *breakpoints) stepOver(t tracee, spaces map[int]addressSpace, registers *unix.PtraceRegs) *site {
	if unix.PtraceGetRegs(t.pid, registers) != nil {
		return nil
	}
	if server := b.runner.server; spaces[t.pid] == nil && server != nil {
		spaces[t.pid] = server.space
	}
	pc := registers.PC() - trapLength
	at, _ := spaces[t.pid].find(pc)
	if b.byPlace[at] == nil {
		spaces[t.pid] = t.addressSpace()
		at, _ = spaces[t.pid].find(pc)
	}
	s := b.byPlace[at]
	if s == nil || bytes.Equal(s.original, breakpoint) {
		return nil
	}
	registers.SetPC(pc)
	if t.write(pc, s.original); unix.PtraceSetRegs(t.pid, registers) != nil {
		return nil
	}
	return s
}
