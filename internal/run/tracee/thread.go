// Package tracee owns the reading of a traced thread: its memory, its mappings, its open files, and the system call
// at which it has stopped.
package tracee

import (
	"bytes"
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// Thread is one that is stopped.
type Thread struct {
	PID int
}

// Options has the kernel report calls, births and execs, and kill the tracees if the tracer dies.
const Options = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACEEXEC |
	unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE

// SyscallStop is the stop signal under PTRACE_O_TRACESYSGOOD.
const SyscallStop = unix.SIGTRAP | 0x80

// Proc returns its entry in proc(5).
func (t Thread) Proc() Proc {
	return Proc(t.PID)
}

// Read returns up to size bytes of the tracee's memory.
func (t Thread) Read(address uint64, size int) []byte {
	if size <= 0 {
		return nil
	}
	// A transfer stops at the first piece that fails, so split at the page's end.
	first := min(size, unix.Getpagesize()-int(address%uint64(unix.Getpagesize())))
	remote := []unix.RemoteIovec{
		{Base: uintptr(address), Len: first},
		{Base: uintptr(address) + uintptr(first), Len: size - first},
	}
	buffer := make([]byte, size)
	local := []unix.Iovec{{Base: &buffer[0]}}
	local[0].SetLen(size)
	n, err := unix.ProcessVMReadv(t.PID, local, remote, 0)
	if err != nil {
		return nil
	}
	return buffer[:n]
}

// Word returns zero where it cannot read.
func (t Thread) Word(address uint64) uint64 {
	if data := t.Read(address, 8); len(data) == 8 {
		return binary.NativeEndian.Uint64(data)
	}
	return 0
}

// Write works on code and constants too. It fails only for a process that is gone, or a wild pointer.
func (t Thread) Write(address uint64, data []byte) {
	_, _ = unix.PtracePokeData(t.PID, uintptr(address), data)
}

// Text returns the start of a string that ends in a zero.
func (t Thread) Text(address uint64) string {
	data, _, _ := bytes.Cut(t.Read(address, MaxString), []byte{0})
	return string(data)
}
