package sandbox

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// refusedCalls reach parts of the kernel that no namespace fences in. A tracer
// still sees the attempt, because ptrace comes before seccomp.
var refusedCalls = []string{
	"add_key", "keyctl", "request_key", "bpf", "perf_event_open", "userfaultfd", "syslog",
	// These two could open a socket without showing its family to the filter.
	"io_uring_setup", "socketcall",
	// This hides its flags likewise. The C library falls back on clone.
	"clone3",
}

// Offsets in struct seccomp_data, on a little-endian machine.
const (
	numberOffset   = 0
	archOffset     = 4
	argumentOffset = 16
)

// filter refuses refusedCalls; children that no tracer may follow; and vsock
// sockets, which lead to the hypervisor from any network namespace. It is
// assembled here because go-seccomp-bpf's own
// filters cover one ABI, and leave a 64-bit program the 32-bit entry.
func filter() ([]bpf.Instruction, error) {
	return forEachEntry(func(abi *arch.Info) []bpf.Instruction {
		block := []bpf.Instruction{
			bpf.LoadAbsolute{Off: numberOffset, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: uint32(arch.X32.SeccompMask), SkipFalse: 1},
			refuse,
		}
		for _, name := range refusedCalls {
			if number, exists := abi.SyscallNames[name]; exists {
				block = append(block, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(number), SkipFalse: 1}, refuse)
			}
		}
		return append(block,
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(abi.SyscallNames["clone"]), SkipFalse: 4},
			bpf.LoadAbsolute{Off: argumentOffset, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: unix.CLONE_UNTRACED, SkipFalse: 1}, refuse,
			bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(abi.SyscallNames["socket"]), SkipFalse: 3},
			bpf.LoadAbsolute{Off: argumentOffset, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.AF_VSOCK, SkipFalse: 1}, refuse,
			bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW},
		)
	})
}

var refuse = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}

// forEachEntry makes a filter of a block for each way into the kernel. No block may run past its end.
func forEachEntry(blockFor func(*arch.Info) []bpf.Instruction) ([]bpf.Instruction, error) {
	native, err := arch.GetInfo("")
	if err != nil {
		return nil, err
	}
	abis := []*arch.Info{native}
	if runtime.GOARCH == "amd64" {
		abis = append(abis, arch.I386)
	}
	var program []bpf.Instruction
	for _, abi := range abis {
		block := blockFor(abi)
		program = append(program,
			bpf.LoadAbsolute{Off: archOffset, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(abi.ID), SkipFalse: uint8(len(block))},
		)
		program = append(program, block...)
	}
	return append(program, refuse), nil
}

// loadFilter applies the filter to the calling thread and its children.
func loadFilter() error {
	program, err := filter()
	if err != nil {
		return err
	}
	_, err = load(program, 0)
	return err
}

// load returns the listener, if the flags ask for one.
func load(program []bpf.Instruction, flags uintptr) (int, error) {
	raw, err := bpf.Assemble(program)
	if err != nil {
		return 0, err
	}
	code := make([]unix.SockFilter, len(raw))
	for i, instruction := range raw {
		code[i] = unix.SockFilter{Code: instruction.Op, Jt: instruction.Jt, Jf: instruction.Jf, K: instruction.K}
	}
	fprog := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&fprog)))
	if errno != 0 {
		return 0, fmt.Errorf("load the seccomp filter: %w", errno)
	}
	return int(listener), nil
}
