package ptrace

import (
	"errors"
	"os"
	"path"
	"strings"

	"lilygate/internal/run/tracee"

	"golang.org/x/sys/unix"
)

// forkServer is a process of the target that is held at a system call after its
// start-up. The tracer makes it fork, and each child goes on with that call. So
// the target needs no code for this, and has no say in it.
type forkServer struct {
	pid int
	// held is its registers at that call.
	held unix.PtraceRegs
	// tidAddress is where the C library keeps the thread's id.
	tidAddress uint64
	space      tracee.AddressSpace
}

// forkPoint finds the call at which to hold a process. For a harness that is the
// driver's mark. For any other program it is the first call after the loader's,
// when nothing has been opened or started yet.
type forkPoint struct {
	late       bool
	loader     tracee.Mapping
	tidAddress uint64
}

func (p *forkPoint) isAt(t stopped, info tracee.Call) bool {
	if !canFork || !info.IsNative() || len(t.run.threads) > 1 {
		t.run.runner.early, t.run.seeking = true, nil
		return false
	}
	if info.Number == unix.SYS_SET_TID_ADDRESS {
		p.tidAddress = info.Args[0]
	}
	if p.late {
		if info.Number != MarkCall {
			return false
		}
		open, _ := os.ReadDir(t.Proc().Path("fd"))
		if len(open) != 3 || len(litter()) > 0 {
			t.run.runner.early, t.run.seeking = true, nil
		}
		return t.run.seeking != nil
	}
	if p.loader.Path == "" {
		p.loader, _ = t.AddressSpace().At(info.PC)
		if !strings.HasPrefix(path.Base(p.loader.Path), "ld-") {
			t.run.seeking = nil // It is linked statically.
			return false
		}
	}
	return info.PC < p.loader.Start || info.PC >= p.loader.End
}

// park makes a server of the first process, and goes on with a child in its place.
func (r *run) park(t stopped) error {
	s := &forkServer{pid: t.PID, tidAddress: r.seeking.tidAddress, space: t.AddressSpace()}
	r.seeking = nil
	if err := unix.PtraceGetRegs(s.pid, &s.held); err != nil {
		return err
	}
	err := unix.PtraceSetRegs(s.pid, new(withoutCall(s.held)))
	if err == nil {
		err = s.advance(unix.PtraceSyscall, tracee.SyscallStop)
	}
	r.runner.server = s
	if err == nil {
		err = r.adopt()
	}
	if err != nil {
		// It was killed, as at the deadline, and its end may have been collected.
		r.runner.Stop()
		r.end(r.first, unix.WaitStatus(unix.SIGKILL))
	} else if r.parked != nil {
		r.parked()
	}
	return nil
}

// adopt starts a child of the server's, as the run's first process.
func (r *run) adopt() error {
	child, err := r.runner.server.fork()
	if err != nil {
		return err
	}
	r.first, r.threads, r.alive = child, map[int]*thread{child: {started: true}}, 1
	return r.proceed(child, 0)
}

// fork returns a stopped child. The server is between two calls, before and after.
func (s *forkServer) fork() (int, error) {
	// The tracer is its parent, as after an exec.
	const flags = uint64(unix.SIGCHLD) | unix.CLONE_PARENT | unix.CLONE_CHILD_SETTID | unix.CLONE_CHILD_CLEARTID
	if err := unix.PtraceSetRegs(s.pid, new(beforeClone(s.held, flags, s.tidAddress))); err != nil {
		return 0, err
	}
	if err := s.advance(unix.PtraceCont, unix.SIGTRAP); err != nil {
		return 0, err
	}
	message, err := unix.PtraceGetEventMsg(s.pid)
	child := int(message)
	if err == nil {
		err = s.advance(unix.PtraceSyscall, tracee.SyscallStop)
	}
	if err == nil {
		err = await(child, unix.SIGSTOP)
	}
	if err != nil {
		return 0, err
	}
	return child, unix.PtraceSetRegs(child, new(beforeCall(s.held)))
}

func (s *forkServer) advance(resume func(pid, signal int) error, until unix.Signal) error {
	if err := resume(s.pid, 0); err != nil {
		return err
	}
	return await(s.pid, until)
}

func await(pid int, stop unix.Signal) error {
	var status unix.WaitStatus
	_, err := unix.Wait4(pid, &status, unix.WALL, nil)
	switch {
	case errors.Is(err, unix.EINTR):
		return await(pid, stop)
	case err == nil && (!status.Stopped() || status.StopSignal() != stop):
		return errors.New("the fork server was disturbed")
	default:
		return err
	}
}
