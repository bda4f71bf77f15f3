package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	superviseEvery = 200 * time.Millisecond
	// measureEvery is the longest time between two walks of the jail's files.
	measureEvery = 30 * time.Second
	// diskReserve is the free space that no sandbox may take from the host.
	diskReserve = 256 << 20
	// backstop sets the kernel's hard limits above the supervisor's. They catch
	// what grows too fast for it, yet leave it to name the cause.
	backstop = 2
	// blockSize is the unit of st_blocks.
	blockSize = 512
)

// supervise watches the sandbox from its first process, until a limit is passed.
func supervise(limits Limits, stop func(*LimitError)) {
	freeAtStart := freeSpace()
	disk := diskGauge{free: freeAtStart, measured: time.Now()}
	for range time.Tick(superviseEvery) {
		all := processes()
		memory, threads := census(all)
		nameless := namelessFiles(all)
		free := freeSpace()
		switch {
		case threads > limits.Processes:
			stop(breach("ran more than %d processes and threads", limits.Processes))
		case memory+nameless.memory+detachedSegments() > limits.Memory:
			stop(memoryBreach(limits.Memory))
		case disk.read(free, limits.Disk)+nameless.disk > limits.Disk:
			stop(breach("wrote more than %d MiB to disk", limits.Disk>>20))
		case free < diskReserve && free < freeAtStart:
			stop(&LimitError{What: fmt.Sprintf("would have filled the disk, which has %d MiB left", free>>20), DiskFull: true})
		}
	}
}

// processes returns the folder of each in /proc. A glob would list those folders too, which costs more than all the rest.
func processes() (folders []string) {
	for _, name := range namesIn("/proc") {
		if '0' <= name[0] && name[0] <= '9' {
			folders = append(folders, "/proc/"+name)
		}
	}
	return folders
}

// namesIn returns nothing for a folder that has gone.
func namesIn(folder string) (names []string) {
	fd, err := unix.Open(folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var entries [8 << 10]byte
	for {
		n, err := unix.ReadDirent(fd, entries[:])
		if err != nil || n == 0 {
			return names
		}
		_, _, names = unix.ParseDirent(entries[:n], -1, names)
	}
}

// census sums the private memory and the threads of some processes.
func census(processes []string) (memory int64, threads int) {
	for _, process := range processes {
		status, err := os.ReadFile(process + "/status")
		if err != nil {
			continue // It has just ended.
		}
		for line := range strings.Lines(string(status)) {
			name, rest, _ := strings.Cut(line, ":")
			value, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(rest), " kB"))
			switch name {
			case "RssAnon", "RssShmem", "VmSwap":
				memory += int64(value) << 10
			case "Threads":
				threads += value
			}
		}
	}
	return memory, threads
}

// diskGauge estimates the jail's use of the disk. Walking a build tree is slow,
// so it does that only when the file system's free space gives a reason to.
type diskGauge struct {
	used, free int64
	measured   time.Time
}

func (g *diskGauge) read(free, limit int64) int64 {
	if g.used+(g.free-free) > limit || time.Since(g.measured) > measureEvery {
		*g = diskGauge{used: diskUsed(watchedDir), free: free, measured: time.Now()}
	}
	return g.used
}

func freeSpace() int64 {
	var stat unix.Statfs_t
	if unix.Statfs(watchedDir+"/root", &stat) != nil {
		return 0
	}
	return int64(stat.Bavail) * stat.Bsize
}

func diskUsed(dir string) (used int64) {
	const inodeCost = 256
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				used += info.Sys().(*syscall.Stat_t).Blocks*blockSize + inodeCost
			}
		}
		return nil // Files come and go during the walk.
	})
	return used
}
