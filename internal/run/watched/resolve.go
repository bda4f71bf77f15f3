package watched

import (
	"os"
	"path"
	"strconv"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"

	"lilygate/internal/run/tracee"
)

// resolve follows a name's links as a thread would, also where the file is not there yet.
func resolve(t tracee.Thread, folder int32, name string, followLast bool) string {
	root, _ := os.Readlink(t.Proc().Path("root"))
	if !path.IsAbs(name) {
		name = strings.TrimPrefix(t.Proc().FileAt(folder), root) + "/" + name
	}
	name, last := strings.TrimRight(name, "/"), ""
	if !followLast {
		name, last = path.Split(name)
	}
	resolved, err := securejoin.SecureJoinVFS(root, name, viewOf(t.PID))
	if err != nil {
		resolved = name
	}
	return path.Join("/", resolved, last)
}

// viewOf is the files as a process sees them, to which /proc/self is not the tracer.
type viewOf int

func (viewOf) Lstat(name string) (os.FileInfo, error) {
	return os.Lstat(name)
}

func (pid viewOf) Readlink(name string) (string, error) {
	if name = path.Clean(name); name == "/proc/self" || name == "/proc/thread-self" {
		return strconv.Itoa(int(pid)), nil
	}
	return os.Readlink(name)
}
