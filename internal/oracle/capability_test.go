package oracle_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/oracle"
	"lilygate/internal/trace"
)

// uses returns the capabilities of calls that are written as "call argument..., ...".
func uses(calls string) oracle.Profile {
	var run trace.Trace
	for call := range strings.SplitSeq(calls, ",") {
		words := strings.Fields(call)
		run.Events = append(run.Events, trace.Event{Phase: trace.Input, Call: words[0], Args: words[1:]})
	}
	return oracle.Capabilities(run, []byte("include /etc/named /etc/shadow"))
}

func TestGains(t *testing.T) {
	for name, c := range map[string]struct{ standard, older, newer, gained string }{
		"everyday calls":             {"read", "read", "lseek, fstat, getpid, openat /usr/share/x read, openat /dev/null write", ""},
		"the C library's files":      {"read", "read", "openat /etc/localtime read", ""},
		"a file that the input says": {"read", "read", "openat /etc/named read", ""},
		"a secret that it says":      {"read", "read", "openat /etc/shadow read", "openat secret /etc/shadow"},
		"a secret in disguise":       {"read", "read", "open /tmp/../etc//shadow read", "openat secret /etc/shadow"},
		"a roundabout way":           {"read", "read", "open ../../proc/self/root/etc/shadow read", "openat secret /etc/shadow"},
		"writing what was read":      {"read", "openat /etc/named read", "openat /etc/named write", "openat write /etc/named"},
		"an unusual file":            {"openat /tmp/input read", "read", "openat /etc/passwd read", "openat /etc/passwd"},
		"a new file of settings":     {"openat /etc/x.conf read", "read", "openat /etc/x.conf read", ""},
		"grave, though standard":     {"socket AF_INET6", "read", "socket AF_INET6", "socket AF_INET6"},
		"another program":            {"read", "execve /bin/gzip", "execve /usr/bin/gzip, execve /bin/sh", "execve sh"},
		"with the call that forks":   {"vfork", "vfork", "vfork, execve /bin/sh", "clone execve sh"},
		"giving privilege up":        {"setuid 7", "read", "setuid 7", ""},
		"taking it":                  {"setuid 0", "setuid 7", "setuid 0", "setuid root"},
		"any other call":             {"read", "read", "unlinkat /tmp/x", "unlink"},
	} {
		assert.Equal(t, c.gained, oracle.Gains(uses(c.newer), uses(c.older), uses(c.standard)).Added.Key(), name)
	}
}
