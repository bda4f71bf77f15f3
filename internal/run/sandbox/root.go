package sandbox

import (
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Places in the trusted root, where the agent runs.
const (
	// JailDir is the jail, as the agent sees it from outside.
	JailDir = "/jail"
	// WorkDir is the agent's own writable directory, in memory.
	WorkDir = "/work"

	toolsDir = "/tools"
	// watchedDir holds each place on disk that the jail can write to.
	watchedDir = "/watched"
	// launcherPath is a copy of lilygate, for tools to start targets with.
	launcherPath = "/launcher"

	// staging is where the trusted root is assembled. Any directory would do.
	staging = "/tmp"
)

// systemDirs are what programs expect at the top of a root, besides /etc.
var systemDirs = []string{"usr", "bin", "sbin", "lib", "lib64"}

// buildRoot assembles the trusted root with the jail inside it, and moves there.
func buildRoot(p plan, dirs handles) error {
	m := &mounter{dirs: dirs}
	m.tmpfs(staging, "mode=755", p.Limits.Memory/2)
	m.do("enter "+staging, func() error { return os.Chdir(staging) })
	m.mkdir("empty", "."+WorkDir)
	m.mount("proc", "proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	m.devices("dev", p.Limits)
	m.jail("."+JailDir, p)
	if len(p.Tools) > 0 {
		m.tools(p.Tools)
	}
	m.do("change root", func() error { return pivot(".") })
	return m.err
}

func (m *mounter) jail(root string, p plan) {
	upper, work := m.dirs.files(p.Upper), path.Join(m.dirs.path(p.Scratch), scratchWork)
	// A directory in the upper layer hides whatever a package put under the same
	// name below, so no mount follows a symbolic link.
	m.mkdir(upper, work, upper+"/proc", upper+"/dev", upper+"/tmp", upper+FilesDir)
	for _, mount := range p.Mounts {
		m.mkdir(upper + mount.At)
	}
	// volatile spares a sync of the whole disk at every unmount.
	m.mount("overlay", root, "overlay", unix.MS_NODEV,
		fmt.Sprintf("userxattr,volatile,lowerdir=%s,upperdir=%s,workdir=%s", m.lower(p.Root), upper, work))
	m.bind(upper, "."+watchedDir+"/root", 0)

	m.mount("proc", root+"/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "hidepid=invisible")
	m.devices(root+"/dev", p.Limits)
	m.tmpfs(root+"/tmp", "mode=1777", p.Limits.Memory/4)
	// With nothing mounted there, an agent can remove the folder, whose name gives the sandbox away.
	if p.HasFiles {
		m.bind(path.Join(m.dirs.path(p.Scratch), scratchFiles), root+FilesDir, unix.MOUNT_ATTR_RDONLY)
	}
	for i, mount := range p.Mounts {
		files := m.dirs.files(string(mount.Layer))
		if !mount.Writable {
			m.bind(files, root+mount.At, unix.MOUNT_ATTR_RDONLY)
			continue
		}
		m.mkdir(files)
		m.bind(files, root+mount.At, 0)
		m.bind(files, "."+watchedDir+"/"+strconv.Itoa(i), 0)
	}
	if p.Bootstrap {
		m.hostPrograms(root)
	}
}

// hostPrograms shows the host's programs, and none of its data or settings.
func (m *mounter) hostPrograms(root string) {
	for _, dir := range append([]string{"etc/alternatives"}, systemDirs...) {
		if target, err := os.Readlink("/" + dir); err == nil {
			m.symlink(target, path.Join(root, dir))
		} else if _, err := os.Stat("/" + dir); err == nil {
			m.bind("/"+dir, path.Join(root, dir), unix.MOUNT_ATTR_RDONLY)
		}
	}
}

func (m *mounter) tools(layers []string) {
	m.mount("overlay", "."+toolsDir, "overlay", unix.MS_RDONLY|unix.MS_NODEV, "userxattr,lowerdir="+m.lower(layers))
	for _, dir := range append([]string{"etc"}, systemDirs...) {
		m.symlink(path.Join(toolsDir, dir), dir)
	}
	m.do("copy lilygate", func() error {
		out, err := os.OpenFile("."+launcherPath, os.O_WRONLY|os.O_CREATE, 0o755)
		if err != nil {
			return err
		}
		defer out.Close()
		// By descriptor, since the sandbox's root may have no right to open the file.
		in := os.NewFile(executableFD, "lilygate")
		defer in.Close()
		_, err = io.Copy(out, in)
		return err
	})
}

func (m *mounter) devices(dev string, limits Limits) {
	m.tmpfs(dev, "mode=755", 1<<20)
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		node := path.Join(dev, name)
		m.do("create "+node, func() error { return os.WriteFile(node, nil, 0o666) })
		m.do("bind "+node, func() error { return unix.Mount("/dev/"+name, node, "", unix.MS_BIND, "") })
	}
	m.mount("devpts", dev+"/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666,mode=620,gid=5,max=64")
	m.tmpfs(dev+"/shm", "mode=1777", limits.Memory/8)
	m.symlink("pts/ptmx", dev+"/ptmx")
	m.symlink("/proc/self/fd", dev+"/fd")
	for fd, name := range []string{"stdin", "stdout", "stderr"} {
		m.symlink("/proc/self/fd/"+strconv.Itoa(fd), path.Join(dev, name))
	}
}

// pivot makes dir the root of the caller's mount namespace, and drops the rest.
func pivot(dir string) error {
	if err := unix.Chdir(dir); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return err
	}
	return unix.Chdir("/")
}

// mounter runs steps until one fails, and keeps that error.
type mounter struct {
	dirs handles
	err  error
}

func (m *mounter) do(what string, step func() error) {
	if m.err != nil {
		return
	}
	if err := step(); err != nil {
		m.err = fmt.Errorf("%s: %w", what, err)
	}
}

// lower ends in an empty directory, since overlayfs refuses too short a stack.
func (m *mounter) lower(layers []string) string {
	var dirs []string
	for _, layer := range layers {
		dirs = append(dirs, m.dirs.files(layer))
	}
	return strings.Join(append(dirs, "empty"), ":")
}

func (m *mounter) mkdir(dirs ...string) {
	for _, dir := range dirs {
		m.do("create "+dir, func() error { return os.MkdirAll(dir, 0o755) })
	}
}

func (m *mounter) symlink(target, name string) {
	m.do("link "+name, func() error { return os.Symlink(target, name) })
}

func (m *mounter) mount(source, target, kind string, flags uintptr, options string) {
	m.mkdir(target)
	m.do("mount "+kind+" on "+target, func() error { return unix.Mount(source, target, kind, flags, options) })
}

func (m *mounter) tmpfs(target, options string, size int64) {
	m.mount("tmpfs", target, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV,
		fmt.Sprintf("%s,size=%d,nr_inodes=%d", options, size, max(size/4096, 64)))
}

func (m *mounter) bind(source, target string, attributes uint64) {
	m.mount(source, target, "bind", unix.MS_BIND|unix.MS_REC, "")
	m.do("restrict "+target, func() error {
		return unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes | unix.MOUNT_ATTR_NODEV})
	})
}
