package sandbox

import (
	"errors"
	"fmt"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// StartWatched starts a command whose processes stop for the calling thread at
// some system calls, with PTRACE_EVENT_SECCOMP, and run freely otherwise.
// Those cannot include execve, ptrace or waitid, by which it starts.
func (in *Inside) StartWatched(c Command, stdio [3]uintptr, calls []string, options int) (pid int, err error) {
	// The filter binds the thread that starts the command too, so that is another
	// one. It hands the command over stopped, before its first instruction.
	err = in.Enter(func(jail *Jail) error {
		program, err := watchFilter(calls)
		if err == nil {
			_, err = load(program, 0)
		}
		if err == nil {
			pid, err = jail.Start(c, stdio, true)
		}
		if err == nil {
			err = awaitStop(pid)
		}
		if err != nil {
			return err
		}
		if err := errors.Join(unix.Kill(pid, unix.SIGSTOP), unix.PtraceDetach(pid)); err != nil {
			return err
		}
		return awaitStop(pid)
	})
	if err != nil {
		return 0, err
	}
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(pid), 0, uintptr(options|unix.PTRACE_O_TRACESECCOMP), 0, 0); errno != 0 {
		return 0, fmt.Errorf("watch %s: %w", c.Args[0], errno)
	}
	return pid, unix.Kill(pid, unix.SIGCONT)
}

// awaitStop does without wait4, which may be among the watched calls.
func awaitStop(pid int) error {
	for {
		if err := unix.Waitid(unix.P_PID, pid, nil, unix.WSTOPPED|unix.WEXITED, nil); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// watchFilter refuses a listener of the command's own, whose answer would outrank the stop.
func watchFilter(calls []string) ([]bpf.Instruction, error) {
	const secondArgument = argumentOffset + 8
	return forEachEntry(func(abi *arch.Info) []bpf.Instruction {
		block := []bpf.Instruction{bpf.LoadAbsolute{Off: numberOffset, Size: 4}}
		for _, name := range calls {
			if number, exists := abi.SyscallNames[name]; exists {
				block = append(block, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(number), SkipFalse: 1}, bpf.RetConstant{Val: unix.SECCOMP_RET_TRACE})
			}
		}
		return append(block,
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(abi.SyscallNames["seccomp"]), SkipFalse: 3},
			bpf.LoadAbsolute{Off: secondArgument, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, SkipFalse: 1}, refuse,
			bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW},
		)
	})
}
