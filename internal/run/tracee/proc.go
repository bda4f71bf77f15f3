package tracee

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Proc is a process as proc(5) shows it. One that has ended shows nothing, which is no error.
type Proc int

// Path returns that of one of its files.
func (p Proc) Path(name string) string {
	return "/proc/" + strconv.Itoa(int(p)) + "/" + name
}

// Descriptor returns the path of the link to an open file.
func (p Proc) Descriptor(fd int32) string {
	return p.Path("fd/" + strconv.Itoa(int(fd)))
}

// Read returns the content of one.
func (p Proc) Read(name string) []byte {
	data, _ := os.ReadFile(p.Path(name))
	return data
}

// Words reads cmdline or environ.
func (p Proc) Words(name string) []string {
	return strings.Split(string(bytes.TrimSuffix(p.Read(name), []byte{0})), "\x00")
}

// FileAt returns the kernel's name for an open file, which is true whatever links led to it.
func (p Proc) FileAt(fd int32) string {
	link := p.Descriptor(fd)
	if fd == unix.AT_FDCWD {
		link = p.Path("cwd")
	}
	name, _ := os.Readlink(link)
	return name
}

// Resolve follows the links of an absolute path as the process would. A path that leads nowhere is returned as it is.
func (p Proc) Resolve(name string) string {
	root, err := unix.Open(p.Path("root"), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return name
	}
	defer unix.Close(root)
	fd, err := unix.Openat2(root, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT})
	if err != nil {
		return name
	}
	defer unix.Close(fd)
	return Proc(os.Getpid()).FileAt(int32(fd))
}
