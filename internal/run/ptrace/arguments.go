package ptrace

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/trace"
)

const (
	maxString    = 256
	maxArguments = 8
)

// decoder describes one argument of a stopped call. A nil one skips it.
type decoder func(t tracee, value uint64) []string

// decoders lists, for the calls whose arguments tell something, how to read each.
var decoders = map[string][]decoder{}

func init() {
	for _, group := range []struct {
		args  []decoder
		calls []string
	}{
		{[]decoder{text}, []string{
			"creat", "stat", "lstat", "statfs", "access", "readlink", "unlink", "rmdir", "mkdir", "mknod",
			"chdir", "chroot", "chown", "lchown", "truncate", "memfd_create",
		}},
		{[]decoder{nil, text}, []string{
			"newfstatat", "statx", "faccessat", "faccessat2", "readlinkat", "unlinkat", "mkdirat",
			"mknodat", "fchownat", "utimensat", "fsetxattr",
		}},
		{[]decoder{text, text}, []string{"rename", "link", "symlink", "mount", "setxattr"}},
		{[]decoder{nil, text, nil, text}, []string{"renameat", "renameat2", "linkat"}},
		{[]decoder{text, nil, text}, []string{"symlinkat"}},
		{[]decoder{text, octal}, []string{"chmod"}},
		{[]decoder{nil, text, octal}, []string{"fchmodat", "fchmodat2"}},
		{[]decoder{text, access}, []string{"open"}},
		{[]decoder{nil, text, access}, []string{"openat"}},
		{[]decoder{nil, text, how}, []string{"openat2"}},
		{[]decoder{text, vector}, []string{"execve"}},
		{[]decoder{nil, text, vector}, []string{"execveat"}},
		{[]decoder{family}, []string{"socket", "socketpair"}},
		{[]decoder{nil, address}, []string{"connect", "bind"}},
		{[]decoder{nil, nil, nil, nil, address}, []string{"sendto"}},
		{[]decoder{nil, nil, protection, backing}, []string{"mmap"}},
		{[]decoder{nil, nil, protection}, []string{"mprotect"}},
		{[]decoder{nil, number}, []string{"kill"}},
		{[]decoder{number}, []string{
			"read", "readv", "pread64", "splice", "copy_file_range", "write", "writev", "pwrite64",
			"setuid", "setgid", "setuid32", "setgid32", "setfsuid", "setfsgid", "ptrace", "prctl",
		}},
		{[]decoder{number, number}, []string{"setreuid", "setregid", "dup2", "dup3"}},
		{[]decoder{number, number, number}, []string{"setresuid", "setresgid"}},
	} {
		for _, call := range group.calls {
			decoders[call] = group.args
		}
	}
}

func (t tracee) describe(call string, values [6]uint64) []string {
	var args []string
	for i, decode := range decoders[call] {
		if decode != nil {
			args = append(args, decode(t, values[i])...)
		}
	}
	return args
}

// directory returns what a call's first path is relative to, or "".
func (t tracee) directory(e trace.Event, values [6]uint64) string {
	if !slices.Contains(takesPath, e.Call) || path.IsAbs(e.Args[0]) {
		return ""
	}
	if takesDescriptor := decoders[e.Call][0] == nil; takesDescriptor {
		return proc(t.pid).fileAt(int32(values[0]))
	}
	return proc(t.pid).fileAt(unix.AT_FDCWD)
}

// destination returns the name that a call gives to a file, or "".
func (t tracee) destination(e trace.Event, values [6]uint64) string {
	folder := int32(unix.AT_FDCWD)
	switch e.Call {
	case "rename", "link", "symlink":
	case "renameat", "renameat2", "linkat":
		folder = int32(values[2])
	case "symlinkat":
		folder = int32(values[1])
	default:
		return ""
	}
	if path.IsAbs(e.Args[1]) {
		return e.Args[1]
	}
	return proc(t.pid).fileAt(folder) + "/" + e.Args[1]
}

// takesPath lists the calls for which it matters which file is meant.
var takesPath = strings.Fields("open openat openat2 creat unlink unlinkat rmdir truncate rename renameat renameat2 chmod fchmodat fchmodat2 chown lchown fchownat")

// read returns up to size bytes of the tracee's memory.
func (t tracee) read(address uint64, size int) []byte {
	if size <= 0 {
		return nil
	}
	// A transfer stops at the first piece that fails, so split at the page's end.
	first := min(size, unix.Getpagesize()-int(address%uint64(unix.Getpagesize())))
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: first}, {Base: uintptr(address) + uintptr(first), Len: size - first}}
	buffer := make([]byte, size)
	local := []unix.Iovec{{Base: &buffer[0]}}
	local[0].SetLen(size)
	n, err := unix.ProcessVMReadv(t.pid, local, remote, 0)
	if err != nil {
		return nil
	}
	return buffer[:n]
}

// word returns zero where it cannot read.
func (t tracee) word(address uint64) uint64 {
	if data := t.read(address, 8); len(data) == 8 {
		return binary.NativeEndian.Uint64(data)
	}
	return 0
}

func text(t tracee, pointer uint64) []string {
	data, _, _ := bytes.Cut(t.read(pointer, maxString), []byte{0})
	return []string{string(data)}
}

// vector describes an argument list, less the program's name.
func vector(t tracee, pointer uint64) []string {
	var args []string
	for i := range uint64(maxArguments) {
		arg := t.word(pointer + 8*i)
		if arg == 0 {
			break
		}
		if i > 0 {
			args = append(args, text(t, arg)...)
		}
	}
	return args
}

func number(_ tracee, value uint64) []string {
	return []string{strconv.Itoa(int(int32(value)))}
}

func octal(_ tracee, value uint64) []string {
	return []string{"0" + strconv.FormatUint(value&0o7777, 8)}
}

func access(_ tracee, flags uint64) []string {
	if flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) == unix.O_RDONLY {
		return []string{"read"}
	}
	return []string{"write"}
}

// how describes a struct open_how, whose first word is the flags.
func how(t tracee, pointer uint64) []string {
	return access(t, t.word(pointer))
}

func protection(_ tracee, flags uint64) []string {
	if flags&unix.PROT_EXEC != 0 {
		return []string{trace.Executable}
	}
	return nil
}

func backing(_ tracee, flags uint64) []string {
	if flags&unix.MAP_ANONYMOUS != 0 {
		return []string{trace.Anonymous}
	}
	return nil
}

var families = map[uint64]string{
	unix.AF_UNIX: "AF_UNIX", unix.AF_INET: "AF_INET", unix.AF_INET6: "AF_INET6",
	unix.AF_NETLINK: "AF_NETLINK", unix.AF_PACKET: "AF_PACKET", unix.AF_VSOCK: "AF_VSOCK",
}

func family(t tracee, value uint64) []string {
	if name, known := families[uint64(uint32(value))]; known {
		return []string{name}
	}
	return number(t, value)
}

func address(t tracee, pointer uint64) []string {
	if name := socketAddress(t.read(pointer, unix.SizeofSockaddrUnix)); name != "" {
		return []string{name}
	}
	return nil
}

// socketAddress spells a struct sockaddr, or returns "" if it cannot.
func socketAddress(data []byte) string {
	if len(data) < unix.SizeofSockaddrInet4 {
		return ""
	}
	port := binary.BigEndian.Uint16(data[2:])
	switch family := binary.NativeEndian.Uint16(data); {
	case family == unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(data[4:])), port).String()
	case family == unix.AF_INET6 && len(data) >= unix.SizeofSockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(data[8:])), port).String()
	case family == unix.AF_UNIX:
		path, _, _ := bytes.Cut(bytes.TrimPrefix(data[2:], []byte{0}), []byte{0})
		return string(path)
	}
	return ""
}
