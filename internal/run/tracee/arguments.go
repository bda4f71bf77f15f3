package tracee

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

// What is kept of a string that is no path, and of a command line.
const (
	MaxString    = 256
	MaxArguments = 8
)

// decoder describes one argument of a stopped call. A nil one skips it.
type decoder func(t Thread, value uint64) []string

// decoders lists, for the calls whose arguments tell something, how to read each.
var decoders = map[string][]decoder{}

func init() {
	for _, group := range []struct {
		args  []decoder
		calls []string
	}{
		{[]decoder{pathname}, []string{
			"creat", "stat", "lstat", "statfs", "access", "readlink", "unlink", "rmdir", "mkdir", "mknod",
			"chdir", "chroot", "chown", "lchown", "truncate", "memfd_create",
		}},
		{[]decoder{nil, pathname}, []string{
			"newfstatat", "statx", "faccessat", "faccessat2", "readlinkat", "unlinkat", "mkdirat",
			"mknodat", "fchownat", "utimensat", "fsetxattr",
		}},
		{[]decoder{pathname, pathname}, []string{"rename", "link", "symlink", "mount", "setxattr"}},
		{[]decoder{nil, pathname, nil, pathname}, []string{"renameat", "renameat2", "linkat"}},
		{[]decoder{pathname, nil, pathname}, []string{"symlinkat"}},
		{[]decoder{pathname, octal}, []string{"chmod"}},
		{[]decoder{nil, pathname, octal}, []string{"fchmodat", "fchmodat2"}},
		{[]decoder{pathname, access}, []string{"open"}},
		{[]decoder{nil, pathname, access}, []string{"openat"}},
		{[]decoder{nil, pathname, how}, []string{"openat2"}},
		{[]decoder{pathname, vector}, []string{"execve"}},
		{[]decoder{nil, pathname, vector}, []string{"execveat"}},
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

// Describe spells the arguments that say what a call acts on.
func (t Thread) Describe(call string, values [6]uint64) []string {
	var args []string
	for i, decode := range decoders[call] {
		if decode != nil {
			args = append(args, decode(t, values[i])...)
		}
	}
	return args
}

// Path reads one whole, since padding must not hide its end.
func (t Thread) Path(pointer uint64) string {
	if short := t.Text(pointer); len(short) < MaxString {
		return short
	}
	whole, _, _ := bytes.Cut(t.Read(pointer, unix.PathMax), []byte{0})
	return string(whole)
}

// Directory returns what a call's first path is relative to, or "".
func (t Thread) Directory(e trace.Event, values [6]uint64) string {
	if !slices.Contains(TakesPath, e.Call) || path.IsAbs(e.Args[0]) {
		return ""
	}
	if takesDescriptor := decoders[e.Call][0] == nil; takesDescriptor {
		return t.Proc().FileAt(int32(values[0]))
	}
	return t.Proc().FileAt(unix.AT_FDCWD)
}

// Destination returns the name that a call gives to a file, or "".
func (t Thread) Destination(e trace.Event, values [6]uint64) string {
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
	return t.Proc().FileAt(folder) + "/" + e.Args[1]
}

// TakesPath lists the calls for which it matters which file is meant.
var TakesPath = strings.Fields(`open openat openat2 creat unlink unlinkat rmdir truncate rename renameat renameat2
	chmod fchmodat fchmodat2 chown lchown fchownat`)

func pathname(t Thread, pointer uint64) []string {
	return []string{t.Path(pointer)}
}

// vector describes an argument list, less the program's name.
func vector(t Thread, pointer uint64) []string {
	var args []string
	for i := range uint64(MaxArguments) {
		arg := t.Word(pointer + 8*i)
		if arg == 0 {
			break
		}
		if i > 0 {
			args = append(args, t.Text(arg))
		}
	}
	return args
}

func number(_ Thread, value uint64) []string {
	return []string{strconv.Itoa(int(int32(value)))}
}

func octal(_ Thread, value uint64) []string {
	return []string{"0" + strconv.FormatUint(value&0o7777, 8)}
}

func access(_ Thread, flags uint64) []string {
	if flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) == unix.O_RDONLY {
		return []string{"read"}
	}
	return []string{"write"}
}

// how describes a struct open_how, whose first word is the flags.
func how(t Thread, pointer uint64) []string {
	return access(t, t.Word(pointer))
}

func protection(_ Thread, flags uint64) []string {
	if flags&unix.PROT_EXEC != 0 {
		return []string{trace.Executable}
	}
	return nil
}

func backing(_ Thread, flags uint64) []string {
	if flags&unix.MAP_ANONYMOUS != 0 {
		return []string{trace.Anonymous}
	}
	return nil
}

var families = map[uint64]string{
	unix.AF_UNIX: "AF_UNIX", unix.AF_INET: "AF_INET", unix.AF_INET6: "AF_INET6",
	unix.AF_NETLINK: "AF_NETLINK", unix.AF_PACKET: "AF_PACKET", unix.AF_VSOCK: "AF_VSOCK",
}

func family(t Thread, value uint64) []string {
	if name, known := families[uint64(uint32(value))]; known {
		return []string{name}
	}
	return number(t, value)
}

func address(t Thread, pointer uint64) []string {
	if name := SocketAddress(t.Read(pointer, unix.SizeofSockaddrUnix)); name != "" {
		return []string{name}
	}
	return nil
}

// SocketAddress spells a struct sockaddr, or returns "" if it cannot.
func SocketAddress(data []byte) string {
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
