package watched

import (
	"encoding/binary"
	"os"
	"path"
	"runtime/debug"
	"slices"
	"strings"

	"lilygate/internal/run/buildlog"
	"lilygate/internal/run/tracee"

	"golang.org/x/sys/unix"
)

var watchedCalls = []string{"open", "openat", "openat2", "creat", "connect", "sendto", "sendmsg", "sendmmsg"}

func (w *buildWatch) call(t tracee.Thread, step buildlog.StepID, info tracee.Call) func(int64) {
	args := info.Args
	switch info.Name() {
	case "open":
		return w.open(t, step, args[0], args[1])
	case "openat":
		return w.open(t, step, args[1], args[2])
	case "openat2":
		return w.open(t, step, args[1], t.Word(args[2]))
	case "creat":
		return w.open(t, step, args[0], unix.O_WRONLY)
	case "connect":
		w.reach(t, step, args[1])
	case "sendto":
		w.reach(t, step, args[4])
	default: // A struct msghdr begins with the address.
		if pointer := t.Word(args[1]); info.IsNative() {
			w.reach(t, step, pointer)
		} else {
			w.reach(t, step, uint64(uint32(pointer)))
		}
	}
	return nil
}

func (w *buildWatch) reach(t tracee.Thread, step buildlog.StepID, address uint64) {
	data := t.Read(address, unix.SizeofSockaddrInet6)
	if peer := tracee.SocketAddress(data); peer != "" && binary.NativeEndian.Uint16(data) != unix.AF_UNIX {
		w.Reach(step, peer)
	}
}

func (w *buildWatch) open(t tracee.Thread, step buildlog.StepID, name, flags uint64) func(int64) {
	mode := flags & unix.O_ACCMODE
	if flags&(unix.O_DIRECTORY|unix.O_PATH) != 0 && flags&unix.O_TMPFILE != unix.O_TMPFILE {
		return nil
	}
	// Most calls are these: headers, and what loaders and interpreters open for themselves.
	ignores := w.IgnoresSystem(step)
	if mode == unix.O_RDONLY && (flags&unix.O_CLOEXEC != 0 || ignores) && isSystemPath(t.Path(name), ignores) {
		return nil
	}
	return func(fd int64) {
		if fd < 0 {
			return
		}
		h := w.handle(t.Proc().Descriptor(int32(fd)))
		if h == nil {
			return
		}
		w.compilations.opened(t, step, name, mode, *h)
		if mode == unix.O_RDONLY || mode == unix.O_RDWR && h.Size > 0 {
			w.Read(step, *h)
		}
		if mode != unix.O_RDONLY {
			w.Write(step, *h)
		}
	}
}

// isSystemPath is false of objects, which a build may copy, unless they are wanted too.
func isSystemPath(name string, objectsToo bool) bool {
	name = path.Clean(name)
	isObject := strings.HasSuffix(name, ".a") || strings.HasSuffix(name, ".o")
	return (objectsToo || !isObject) &&
		slices.ContainsFunc([]string{"/usr/", "/lib/", "/etc/"}, func(dir string) bool { return strings.HasPrefix(name, dir) })
}

func (w *buildWatch) exec(pid int, parent buildlog.StepID) buildlog.StepID {
	p := tracee.Proc(pid)
	program := w.handle(p.Path("exe"))
	if program == nil {
		return parent // It has been killed.
	}
	args := p.Words("cmdline")
	step := w.Exec(parent, *program, args, w.handle(p.Descriptor(0)), w.handle(p.Descriptor(1)))
	w.compilations.exec(p, parent, step, args)
	return step
}

// handle returns nil for what is neither a file nor a pipe.
func (w *buildWatch) handle(link string) *buildlog.Handle {
	var stat unix.Stat_t
	if unix.Stat(link, &stat) != nil {
		return nil
	}
	format := stat.Mode & unix.S_IFMT
	if format != unix.S_IFREG && format != unix.S_IFIFO {
		return nil
	}
	return &buildlog.Handle{
		Inode: buildlog.Inode{Device: stat.Dev, Number: stat.Ino}, Size: stat.Size, Modified: stat.Mtim.Nano(),
		Pipe: format == unix.S_IFIFO, System: stat.Uid == 0,
		Name: func() string {
			name, err := os.Readlink(link)
			if err != nil {
				name = link
			}
			return strings.TrimPrefix(strings.TrimSuffix(name, " (deleted)"), w.tree)
		},
		View: func(look func([]byte)) { view(link, stat.Size, look) },
	}
}

// view maps a file, since little of a large binary is looked at.
func view(link string, size int64, look func([]byte)) {
	fd, err := unix.Open(link, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	data, err := unix.Mmap(fd, 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return
	}
	defer func() { _ = unix.Munmap(data) }()
	// Another process may cut the file short meanwhile.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }()
	look(data)
}
