package sandbox

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// usage is in bytes.
type usage struct {
	memory, disk int64
}

// namelessFiles sums the files that are open and have no name, which neither a
// walk of the jail nor a process's resident size shows.
func namelessFiles(processes []string) (total usage) {
	var descriptors []string
	for _, process := range processes {
		for _, fd := range namesIn(process + "/fd") {
			descriptors = append(descriptors, process+"/fd/"+fd)
		}
	}
	seen := map[[2]uint64]bool{}
	for _, descriptor := range descriptors {
		var (
			file   unix.Stat_t
			system unix.Statfs_t
		)
		if unix.Stat(descriptor, &file) != nil || file.Nlink > 0 || seen[[2]uint64{file.Dev, file.Ino}] || unix.Statfs(descriptor, &system) != nil {
			continue
		}
		seen[[2]uint64{file.Dev, file.Ino}] = true
		if system.Type == unix.TMPFS_MAGIC {
			total.memory += file.Blocks * blockSize
		} else {
			total.disk += file.Blocks * blockSize
		}
	}
	return total
}

// detachedSegments sums the System V shared memory that no process has attached.
func detachedSegments() (memory int64) {
	const attachments, resident = 6, 14
	table, _ := os.ReadFile("/proc/sysvipc/shm")
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > resident && fields[attachments] == "0" {
			size, _ := strconv.ParseInt(fields[resident], 10, 64)
			memory += size
		}
	}
	return memory
}
