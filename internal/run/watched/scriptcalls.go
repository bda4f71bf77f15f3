package watched

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/capability"
	"lilygate/internal/run/scriptlog"
	"lilygate/internal/run/tracee"
)

// place says which arguments of a call name a file.
type place struct {
	// folder and name are indexes. With no folder it is the working one, and with no name the file is the folder.
	folder, name int
}

const none = -1

var (
	byName       = place{folder: none, name: 0}
	inFolder     = place{folder: 0, name: 1}
	byDescriptor = place{folder: 0, name: none}
)

// changing lists the calls that change one file, and moving those that give one a name.
var (
	changing = map[string]place{
		"unlink": byName, "unlinkat": inFolder, "truncate": byName, "truncate64": byName, "mknod": byName, "mknodat": inFolder,
		"chmod": byName, "fchmod": byDescriptor, "fchmodat": inFolder, "fchmodat2": inFolder,
		"chown": byName, "lchown": byName, "fchown": byDescriptor, "fchownat": inFolder,
		"chown32": byName, "lchown32": byName, "fchown32": byDescriptor,
		"symlink": {none, 1}, "symlinkat": {1, 2},
	}
	moving = map[string][2]place{
		"rename": {byName, {none, 1}}, "renameat": {inFolder, {2, 3}}, "renameat2": {inFolder, {2, 3}},
		"link": {byName, {none, 1}}, "linkat": {inFolder, {2, 3}},
	}
)

// A mount is among these since it would show a file under any name.
var tellingCalls = strings.Fields("process_vm_readv process_vm_writev init_module finit_module mount move_mount")

var scriptCalls = slices.Concat(slices.Collect(maps.Keys(changing)), slices.Collect(maps.Keys(moving)), tellingCalls,
	strings.Fields("open openat openat2 creat setxattr lsetxattr fsetxattr connect bind sendto sendmsg sendmmsg wait4"))

// scriptCall is one that a script's process is about to make.
type scriptCall struct {
	*scriptlog.Recorder
	*process
	thread tracee.Thread
	tracee.Call
}

func (w *scriptWatch) call(t tracee.Thread, p *process, info tracee.Call) func(int64) {
	name := info.Name()
	if p == nil && name == "wait4" {
		return func(child int64) { w.awaited(t, int(child), info.Args[1]) }
	} else if p == nil || p.Run == foreign {
		return nil
	}
	c := scriptCall{Recorder: w.Recorder, process: p, thread: t, Call: info}
	switch name {
	case "wait4":
	case "execve":
		p.follow(t, t.Path(info.Args[0]))
	case "open":
		return c.open(byName, info.Args[1])
	case "openat":
		return c.open(inFolder, info.Args[2])
	case "openat2":
		return c.open(inFolder, t.Word(info.Args[2]))
	case "creat":
		return c.open(byName, unix.O_WRONLY)
	case "setxattr", "lsetxattr":
		c.setAttribute(byName)
	case "fsetxattr":
		c.setAttribute(byDescriptor)
	case "connect", "bind", "sendto", "sendmsg", "sendmmsg":
		c.useSocket()
	default:
		return c.other(name)
	}
	return nil
}

func (c scriptCall) other(name string) func(int64) {
	if at, changes := changing[name]; changes {
		// Whether it follows a link at the end depends on flags, so both files are looked at.
		file := c.file(at, false)
		c.Touch(file, name, c.Origin)
		c.Touch(c.file(at, true), name, c.Origin)
		if strings.HasPrefix(name, "symlink") {
			return c.tried(file)
		}
	} else if at, moves := moving[name]; moves {
		return c.move(at[0], at[1])
	} else {
		c.act(scriptlog.Call, name, "")
	}
	return nil
}

func (c scriptCall) act(verb scriptlog.Verb, subject, detail string) {
	c.Add(scriptlog.Act{Origin: c.Origin, Verb: verb, Subject: subject, Detail: detail, Syscall: c.Name()})
}

func (c scriptCall) open(at place, flags uint64) func(int64) {
	if flags&(unix.O_DIRECTORY|unix.O_PATH) != 0 {
		return nil
	}
	mode := flags & unix.O_ACCMODE
	reads, writes := mode != unix.O_WRONLY, mode != unix.O_RDONLY || flags&(unix.O_CREAT|unix.O_TRUNC) != 0
	given, file := c.thread.Path(c.Args[at.name]), ""
	c.follow(c.thread, given)
	if writes {
		file = c.file(at, true)
		c.Touch(file, c.Name(), c.Origin)
	}
	return func(result int64) {
		opened := given
		if result >= 0 {
			// The kernel's name for it is true even if another thread has changed the argument.
			opened = c.thread.Proc().FileAt(int32(result))
		} else if writes {
			c.tried(file)(result)
		}
		if writes && result >= 0 && opened != file && path.IsAbs(opened) {
			c.act(scriptlog.Try, opened, "")
		}
		if reads {
			c.read(opened)
		}
		if !writes && result >= 0 && c.shell != nil {
			c.shell.opened(opened, c.Line)
		}
	}
}

var ofProcess = regexp.MustCompile(`^/proc/(\d+)(/task/\d+)?/`)

func (c scriptCall) read(file string) {
	if parts := ofProcess.FindStringSubmatch(file); parts != nil && parts[1] != strconv.Itoa(c.thread.PID) {
		file = "/proc/0/" + file[len(parts[0]):]
	}
	if capability.SecretIn(file) == "" {
		return
	}
	if info, err := os.Stat(file); err != nil {
		c.act(scriptlog.Read, file, scriptlog.Absent)
	} else if !info.IsDir() {
		c.act(scriptlog.Read, file, "")
	}
}

// tried keeps a failure that a real machine might not have had.
func (c scriptCall) tried(file string) func(int64) {
	return func(result int64) {
		if slices.Contains([]unix.Errno{unix.ENOENT, unix.EACCES, unix.EPERM, unix.EROFS}, unix.Errno(-result)) {
			c.act(scriptlog.Try, file, "")
		}
	}
}

func (c scriptCall) move(fromPlace, toPlace place) func(int64) {
	from, to := c.file(fromPlace, false), c.file(toPlace, false)
	if _, err := os.Lstat(from); err != nil && !strings.HasPrefix(c.Name(), "link") {
		return nil
	}
	if !strings.HasPrefix(c.Name(), "link") {
		c.Moving(from, to, c.Name(), c.Origin)
		return c.tried(to)
	}
	target := c.file(fromPlace, true)
	c.Touch(to, c.Name(), c.Origin)
	c.read(target)
	return func(result int64) {
		if result == 0 {
			c.Linked(target, to)
		}
	}
}

func (c scriptCall) setAttribute(at place) {
	switch c.thread.Text(c.Args[1]) {
	case "security.capability":
		// A struct vfs_cap_data has the lower and the upper half of the permitted set in its second and fourth words.
		if data := c.thread.Read(c.Args[2], 16); len(data) == 16 {
			mask := uint64(binary.LittleEndian.Uint32(data[12:]))<<32 | uint64(binary.LittleEndian.Uint32(data[4:]))
			c.act(scriptlog.Empower, c.file(at, true), fmt.Sprintf("%#x", mask))
		}
	case "system.posix_acl_access":
		// cp and install set one of three entries, which says no more than a mode.
		const plainSize = 4 + 3*8
		if c.Args[3] > plainSize {
			c.act(scriptlog.Share, c.file(at, true), "")
		} else {
			c.Touch(c.file(at, true), c.Name(), c.Origin)
		}
	}
}

// file returns the true name of one that the call is given.
func (c scriptCall) file(at place, follow bool) string {
	folder, name := int32(unix.AT_FDCWD), ""
	if at.folder != none {
		folder = int32(c.Args[at.folder])
	}
	if at.name != none {
		name = c.thread.Path(c.Args[at.name])
	}
	return resolve(c.thread, folder, name, follow)
}
