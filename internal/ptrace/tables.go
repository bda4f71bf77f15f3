package ptrace

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"

	"lilygate/internal/trace"
)

// table matches what the C library loads when it is first needed: a converter for iconv, a locale or a time zone.
var table = regexp.MustCompile(`^(/usr/lib/([\w-]+/)?gconv|/usr/(lib|share)/locale|/usr/share/zoneinfo)(/|$)|^/etc/localtime$`)

// descriptorOf says which argument is the open file, for each call with which a table is loaded.
var descriptorOf = map[string]int{"read": 0, "pread64": 0, "lseek": 0, "getdents64": 0, "fstat": 0, "newfstatat": 0, "close": 0, "mmap": 4}

// tables recognizes the calls of one run that load a table.
type tables struct {
	// sought says that one has been looked for. Until then no descriptor need be looked up.
	sought bool
}

func (s *tables) loadedBy(t tracee, e trace.Event, args [6]uint64) bool {
	if slices.Contains([]string{"open", "openat", "stat", "newfstatat"}, e.Call) && len(e.Args) > 0 && e.Args[0] != "" {
		loads := path.IsAbs(e.Args[0]) && table.MatchString(path.Clean(e.Args[0])) && !slices.Contains(e.Args[1:], "write")
		s.sought = s.sought || loads
		return loads
	}
	n, loads := descriptorOf[e.Call]
	if !s.sought || !loads || slices.Contains(e.Args, trace.Anonymous) {
		return false
	}
	// The kernel's name for the file is true, whatever links led to it.
	name, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", t.pid, int32(args[n])))
	return err == nil && table.MatchString(name)
}
