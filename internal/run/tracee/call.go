package tracee

import (
	"strconv"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/sandbox"
)

// maxCallNumber is above every real system call. Higher ones share a name.
const maxCallNumber = 1024

// Call is struct ptrace_syscall_info, as far as the entry to a call. At its
// exit, Number is the result.
type Call struct {
	op     uint8
	_      [3]byte
	arch   arch.AuditArch
	PC, _  uint64
	Number uint64
	Args   [6]uint64
}

// Call reads the system call at which the thread has stopped.
func (t Thread) Call() (info Call, entering bool) {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(t.PID),
		unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	return info, errno == 0 && info.op == unix.PTRACE_SYSCALL_INFO_ENTRY
}

// IsNative is false for a call through the 32-bit entry.
func (info Call) IsNative() bool {
	return info.arch == arch.X86_64.ID || info.arch == arch.AARCH64.ID
}

// Name goes by the entry that was used: a 64-bit program can take the 32-bit one.
func (info Call) Name() string {
	number := int(uint32(info.Number))
	for _, abi := range []*arch.Info{arch.X86_64, arch.I386, arch.AARCH64, arch.ARM} {
		if name, known := abi.SyscallNumbers[number]; known && abi.ID == info.arch {
			return name
		}
	}
	return "syscall_" + strconv.Itoa(min(number, maxCallNumber))
}

// Describe reads a call that a process of the sandbox waits to make.
func Describe(call sandbox.Call) trace.Event {
	name := Call{arch: arch.AuditArch(call.Entry), Number: uint64(call.Number)}.Name()
	return trace.Event{Call: name, Args: Thread{PID: call.PID}.Describe(name, call.Args)}
}
