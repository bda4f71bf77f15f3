package oracle

import (
	"regexp"
	"slices"

	"lilygate/internal/trace"
)

// table matches what the C library loads when it is first needed: a converter for iconv, a locale or a time zone.
var table = regexp.MustCompile(`^(/usr/lib/([\w-]+/)?gconv|/usr/(lib|share)/locale|/usr/share/zoneinfo)(/|$)|^/etc/localtime$`)

// withoutTables drops the loading of each table. A release that takes one more input for
// Latin-2, or prints a date, would otherwise seem to have begun to read files and map code.
func withoutTables(events []trace.Event) (rest []trace.Event) {
	for len(events) > 0 {
		if n := loading(events); n > 0 {
			events = events[n:]
		} else {
			rest, events = append(rest, events[0]), events[1:]
		}
	}
	return rest
}

// loading counts the first events, if they look for a table, or open, read and close one.
func loading(events []trace.Event) int {
	first := events[0]
	if kind := Kind(first.Call); kind != "openat" && kind != "stat" || writes(first) || !table.MatchString(FileOf(first)) {
		return 0
	}
	end := 1 + slices.IndexFunc(events[1:], func(e trace.Event) bool { return e.Process != first.Process || !takesIn(e) })
	if Kind(first.Call) == "openat" && end > 0 && events[end].Call == "close" && events[end].Process == first.Process {
		return end + 1
	}
	return 1
}

func takesIn(e trace.Event) bool {
	switch Kind(e.Call) {
	case "read", "lseek", "getdents64":
		return true
	case "stat":
		return firstOf(e) == ""
	case "mmap":
		return !slices.Contains(e.Args, trace.Anonymous)
	default:
		return false
	}
}
