package ptrace

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// proc is a process as proc(5) shows it. One that has ended shows nothing, which is no error.
type proc int

func (p proc) path(name string) string {
	return "/proc/" + strconv.Itoa(int(p)) + "/" + name
}

// descriptor returns the path of the link to an open file.
func (p proc) descriptor(fd int32) string {
	return p.path("fd/" + strconv.Itoa(int(fd)))
}

func (p proc) read(name string) []byte {
	data, _ := os.ReadFile(p.path(name))
	return data
}

// words reads cmdline or environ.
func (p proc) words(name string) []string {
	return strings.Split(string(bytes.TrimSuffix(p.read(name), []byte{0})), "\x00")
}

// fileAt returns the kernel's name for an open file, which is true whatever links led to it.
func (p proc) fileAt(fd int32) string {
	link := p.descriptor(fd)
	if fd == unix.AT_FDCWD {
		link = p.path("cwd")
	}
	name, _ := os.Readlink(link)
	return name
}

// resolve follows the links of an absolute path as the process would. A path that leads nowhere is returned as it is.
func (p proc) resolve(name string) string {
	root, err := unix.Open(p.path("root"), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return name
	}
	defer unix.Close(root)
	fd, err := unix.Openat2(root, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT})
	if err != nil {
		return name
	}
	defer unix.Close(fd)
	return proc(os.Getpid()).fileAt(int32(fd))
}
