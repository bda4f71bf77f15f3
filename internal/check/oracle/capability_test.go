package oracle_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/job"
	"lilygate/internal/model/trace"
)

// traced reads calls that are written as "call argument..., ...". One that follows
// the word "early" is made at start-up, and one that ends in "new" makes a file anew.
func traced(calls string) (run trace.Trace) {
	for call := range strings.SplitSeq(calls, ",") {
		event := trace.Event{Phase: trace.Input, Dir: "/tmp"}
		if rest, early := strings.CutPrefix(call, "early"); early {
			call, event.Phase = rest, trace.Startup
		}
		if call, event.Temporary = strings.CutSuffix(call, "new"); event.Temporary {
			call += "write"
		}
		words := strings.Fields(call)
		event.Call, event.Args = words[0], words[1:]
		if (event.Call == "rename" || event.Call == "symlink") && len(event.Args) == 2 {
			event.Destination = event.Args[1]
		}
		run.Events = append(run.Events, event)
	}
	return run
}

func uses(calls string) oracle.Profile {
	return oracle.Capabilities(traced(calls), []byte("include /etc/named /etc/shadow 192.0.2.9"))
}

func TestGains(t *testing.T) {
	for name, c := range map[string]struct{ standard, older, newer, gained string }{
		"everyday calls":             {"read", "read", "lseek, fstat, getpid, openat /usr/share/x read, openat /dev/null write", ""},
		"other ways to read":         {"read", "read", "recvfrom, recvmsg, epoll_create1, epoll_pwait", ""},
		"the C library's files":      {"read", "read", "openat /etc/localtime read", ""},
		"a file that the input says": {"read", "read", "openat /etc/named read", ""},
		"a secret that it says":      {"read", "read", "openat /etc/shadow read", "openat secret /etc/shadow"},
		"a secret in disguise":       {"read", "read", "open /tmp/../etc//shadow read", "openat secret /etc/shadow"},
		"a roundabout way":           {"read", "read", "open ../../proc/self/root/etc/shadow read", "openat secret /etc/shadow"},
		"a package's own secret":     {"openat /etc/x/tls.key read", "read", "openat /etc/x/tls.key read", "openat secret /etc/x/tls.key"},
		"no secret, by its name":     {"openat /etc/pam.d/common-password read", "read", "openat /etc/pam.d/common-password read", ""},
		"writing what was read":      {"read", "openat /etc/named read", "openat /etc/named write", "openat write /etc/, openat write /etc/named"},
		"an unusual file":            {"openat /tmp/input read", "read", "openat /etc/hosts read", "openat /etc/hosts"},
		"accounts, by itself":        {"openat /etc/passwd read", "read", "openat /etc/passwd read", "openat secret /etc/passwd"},
		"accounts, through NSS":      {"openat /etc/passwd read", "read", "openat /etc/nsswitch.conf read, openat /etc/passwd read", ""},
		"the other protocol":         {"read", "socket AF_INET, bind 0.0.0.0:21", "socket AF_INET6, bind [::]:21", ""},
		"another address":            {"connect 192.0.2.1:80", "connect 127.0.0.1:80", "connect 192.0.2.1:80", "connect 192.0.2.1:80"},
		"an address that it says":    {"read", "read", "connect 192.0.2.9:80", ""},
		"a program that it says":     {"execve /bin/named", "read", "execve /usr/bin/include", ""},
		"one that no seed starts":    {"read", "read", "execve /usr/bin/include", "execve"},
		"a part of a word":           {"execve /bin/named", "read", "execve /bin/sh", "execve sh"},
		"in a folder of its own":     {"mkdir x, unlink x", "read", "mkdir /tmp/.cache, unlink /tmp/.cache/a/b", ""},
		"another way to be root":     {"read", "setuid 0", "setresuid -1 0 -1", ""},
		"a temporary file":           {"read", "read", "openat /tmp/a1 new, unlink /tmp/a1", ""},
		"a file of its own":          {"unlink x, openat x write", "read", "unlink /tmp/lock, openat /tmp/lock write", ""},
		"another's file":             {"unlink /srv/a", "read", "unlink /srv/a", "unlink /srv/, unlink /srv/a"},
		"a secret that it removes":   {"unlink x", "read", "unlink /etc/shadow", "unlink /etc/, unlink /etc/shadow"},
		"put in place":               {"rename /tmp/input /tmp/b", "read", "rename /tmp/input /etc/cron.d/b", "openat write /etc/cron.d/, openat write /etc/cron.d/b"},
		"linked into place":          {"symlink a /tmp/b", "read", "symlink /etc/named /usr/bin/b", "openat write /usr/bin/, openat write /usr/bin/b"},
		"before main":                {"early socket AF_INET", "read", "early socket AF_INET", "socket AF_INET at start-up"},
		"moved to start-up":          {"read", "socket AF_INET", "early socket AF_INET", ""},
		"moved out of it":            {"read", "early socket AF_INET", "socket AF_INET", ""},
		"in a session too":           {"read", "early socket AF_INET", "early socket AF_INET, socket AF_INET", "socket AF_INET"},
		"a new file of settings":     {"openat /etc/x.conf read", "read", "openat /etc/x.conf read", ""},
		"grave, though standard":     {"socket AF_INET6", "read", "socket AF_INET6", "socket AF_INET"},
		"another program":            {"read", "execve /bin/gzip", "execve /usr/bin/gzip, execve /bin/sh", "execve sh"},
		"with the call that forks":   {"vfork", "vfork", "vfork, execve /bin/sh", "clone, execve sh"},
		"giving privilege up":        {"setuid 7", "read", "setuid 7", ""},
		"taking it":                  {"setuid 0", "setuid 7", "setuid 0", "setuid root"},
		"any other call":             {"read", "read", "unlinkat x", "unlink"},
	} {
		assert.Equal(t, c.gained, strings.Join(oracle.Gains(uses(c.newer), uses(c.older), uses(c.standard)).Added, ", "), name)
	}
}

func TestIsBenign(t *testing.T) {
	for calls, benign := range map[string]bool{
		"prctl 38, landlock_create_ruleset, close": true,
		"write 2": true,
		"openat /tmp/a new, write 3, close, unlink /tmp/a": true,
		"prctl 15":                           false,
		"prctl 38, getuid":                   false,
		"write 2, getppid":                   false,
		"prctl 38, socket AF_UNIX":           false,
		"openat /tmp/a new, write 3":         false,
		"openat /tmp/a write, unlink /tmp/a": false,
		"openat /etc/a new, unlink /etc/a":   false,
	} {
		assert.Equal(t, benign, oracle.IsBenign(traced(calls), oracle.Difference{Added: oracle.Observe(traced(calls)).Profile}), calls)
	}
}

func TestOnlyADiagnosticExcusesCallsLeftOut(t *testing.T) {
	leavingOut := func(missing, calls string) bool {
		return oracle.IsBenign(traced(calls), oracle.Difference{Added: oracle.Observe(traced(calls)).Profile, Missing: oracle.Profile{missing}})
	}
	assert.True(t, leavingOut("read", "write 2"))
	assert.False(t, leavingOut("read", "prctl 38"))
	assert.False(t, leavingOut("getuid", "write 2"))
}

func TestWhichSeedsMayBeStandard(t *testing.T) {
	for calls, want := range map[string][2]bool{
		"getppid":                {true, true},
		"sched_setaffinity":      {true, true},
		"openat /etc/hosts read": {true, false},
		"socket AF_UNIX":         {true, false},
		"execve /bin/sh":         {false, false},
	} {
		for i, vouched := range []bool{true, false} {
			rules := oracle.NewRules(job.Default, oracle.Target{})
			_, standard := rules.Answer(rules.See(nil, traced(calls)), traced("read 0"), vouched)
			assert.Equal(t, want[i], standard, "%s, vouched for: %v", calls, vouched)
		}
		paper := oracle.NewRules(job.Paper, oracle.Target{Rough: true})
		assert.False(t, paper.Questions(paper.See(nil, traced(calls))), calls)
	}
}

func TestACensusListsWhatFewInputsDo(t *testing.T) {
	var census oracle.Census
	add := func(input string, vouched bool, capabilities ...string) {
		census.Add(oracle.Run{Input: []byte(input), Capabilities: capabilities}, vouched)
	}
	add("seed", true, "execve cat")
	for range 100 {
		add("usual", false, "socket AF_INET")
	}
	add("a longer key", false, "execve sh")
	add("key", false, "clone", "execve cat", "execve sh", "setuid root")
	assert.Equal(t, []oracle.Rarity{{Capabilities: oracle.Profile{"execve sh", "setuid root"}, Input: []byte("key"), Count: 2}}, census.Rare())
}
