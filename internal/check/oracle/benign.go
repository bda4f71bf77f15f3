package oracle

import (
	"slices"
	"strings"

	"lilygate/internal/model/trace"
)

// confining holds the options of prctl(2) with which a program gives up power, or asks what it has.
var confining = []string{"3", "4", "21", "22", "23", "24", "38", "39"}

// handling holds the kinds of call that go with using a file. None of them asks who may do what.
var handling = ProfileOf(strings.Fields("openat read write lseek close stat fcntl ioctl dup mmap ftruncate fsync fdatasync umask getpid"))

func isDiagnostic(e trace.Event) bool {
	return Kind(e.Call) == "write" && slices.Equal(e.Args, []string{"2"})
}

func confines(e trace.Event) bool {
	return e.Call == "seccomp" || strings.HasPrefix(e.Call, "landlock_") || e.Call == "prctl" && slices.Contains(confining, firstOf(e))
}

// IsBenign reports whether a difference is no more than a program sandboxing itself or
// using a temporary file, with the handling of files that goes with those, or printing
// a diagnostic, after which it may leave a file unread or unwritten.
func IsBenign(run trace.Trace, difference Difference) bool {
	story, odd := tell(run), Odd(run, difference.Added)
	needsFiles := func(e trace.Event) bool { return confines(e) || story.isTemporary(e) }
	usesFiles := slices.ContainsFunc(odd, needsFiles)
	isUnexplained := func(e trace.Event) bool {
		handles := usesFiles && handling.Has(Kind(e.Call)) && len(capabilitiesOf(e)) == 0
		return !handles && !needsFiles(e) && !isDiagnostic(e)
	}
	missing := difference.Missing
	if slices.ContainsFunc(odd, isDiagnostic) {
		missing = missing.without(handling.within(everyday))
	}
	return len(odd) > 0 && len(missing) == 0 && !slices.ContainsFunc(odd, isUnexplained)
}
