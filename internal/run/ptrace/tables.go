package ptrace

import (
	"path"
	"regexp"
	"slices"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/tracee"
)

// table matches what the C library loads when it is first needed: a converter for iconv, a locale or a time zone.
var table = regexp.MustCompile(`^(/usr/lib/([\w-]+/)?gconv|/usr/(lib|share)/locale|/usr/share/zoneinfo)(/|$)|` +
	`^/etc/(localtime|locale\.alias)$`)

// descriptorOf says which argument is the open file, for each call with which a table is loaded.
var descriptorOf = map[string]int{
	"read": 0, "pread64": 0, "lseek": 0, "getdents64": 0, "fstat": 0, "newfstatat": 0, "close": 0, "mmap": 4,
}

// tables recognizes the calls of one run that load a table.
type tables struct {
	// sought says that one has been looked for. Until then no descriptor need be looked up.
	sought bool
}

func (s *tables) loadedBy(p tracee.Proc, e trace.Event, args [6]uint64) bool {
	if slices.Contains([]string{"open", "openat", "stat", "newfstatat"}, e.Call) && len(e.Args) > 0 && e.Args[0] != "" {
		// A package may ship a link among the tables.
		loads := table.MatchString(path.Clean(e.Args[0])) && !slices.Contains(e.Args[1:], "write") &&
			table.MatchString(p.Resolve(e.Args[0]))
		s.sought = s.sought || loads
		return loads
	}
	n, loads := descriptorOf[e.Call]
	return s.sought && loads && !slices.Contains(e.Args, trace.Anonymous) && table.MatchString(p.FileAt(int32(args[n])))
}
