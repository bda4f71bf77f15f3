package firstrun

import (
	"net/netip"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/net/dns/dnsmessage"

	"lilygate/internal/model/capability"
)

func launchOf(command ...string) launch {
	return launch{path: command[0], args: command[1:]}
}

func TestLevelOfStartingAProgram(t *testing.T) {
	byShell := func(l launch) launch {
		l.routine = true
		return l
	}
	for name, c := range map[string]struct {
		launch
		want level
	}{
		"a query":                      {launchOf("/usr/bin/uname", "-p"), usual},
		"any program's version":        {launchOf("/usr/bin/ffmpeg", "-version"), usual},
		"a tool's version":             {launchOf("/usr/bin/curl", "--version"), usual},
		"a query through the shell":    {launchOf("/usr/bin/sh", "-c", "/sbin/ldconfig -p 2>/dev/null"), usual},
		"a script's everyday work":     {byShell(launchOf("/usr/bin/sed", "s/a/b/")), usual},
		"any other program":            {launchOf("/usr/bin/true"), grave},
		"a query's program, misused":   {launchOf("/usr/bin/git", "clone", "x"), grave},
		"a query that was not all of":  {launch{path: "/usr/bin/uname", cut: true}, grave},
		"a command after a query":      {launchOf("/usr/bin/sh", "-c", "uname -a; id"), startling},
		"a command inside a query":     {launchOf("/usr/bin/bash", "-ec", "uname $(id)"), startling},
		"a query's name in /tmp":       {launchOf("/tmp/uname"), startling},
		"a file in memory":             {byShell(launchOf("/proc/self/fd/3")), startling},
		"a pipe into a shell":          {byShell(launchOf("/usr/bin/sh", "-s")), startling},
		"sudo":                         {byShell(launchOf("/usr/bin/sudo", "id")), startling},
		"a download, even by a script": {byShell(launchOf("/usr/bin/wget", "-q", "x")), hostile},
	} {
		assert.Equal(t, c.want, c.act().Level, name)
		assert.NotEmpty(t, c.act().Does, name)
	}
	assert.Zero(t, launch{path: "/usr/bin/curl", own: true}.act())
}

func TestActsOnFilesAndAddresses(t *testing.T) {
	at := netip.MustParseAddrPort
	for _, c := range []struct {
		got   act
		does  string
		level level
	}{
		{reading("/home/deploy/.npmrc", true), "reads ~/.npmrc", hostile},
		{reading("/root/.ssh", true), "reads ~/.ssh", hostile},
		{reading("/etc/shadow", true), "reads /etc/shadow", grave},
		{reading("/home/deploy/.config/app/token", false), "", usual},
		{reading("/home/deploy/.profile", true), "", usual},
		{changing("/home/deploy/.config/autostart/a.desktop", false), "writes in ~/.config/autostart", hostile},
		{changing("/etc/cron.d/x7Qp", false), "writes in /etc/cron.d", hostile},
		{changing("/root/Documents/accounts.csv", true), "removes or alters ~/Documents/accounts.csv", hostile},
		{changing("/usr/share/app-1.2/cache", false), "writes in /usr/share/app-*", grave},
		{changing("/home/deploy/.cache/app/index", false), "keeps files in its user's home", usual},
		{changing("/usr/lib/python3/dist-packages/a/__pycache__/b.pyc.1", false), "", usual},
		{changing("/tmp/a", true), "", usual},
		{connecting(at("[::ffff:192.0.2.1]:443")), "reaches out to 192.0.2.1:443", hostile},
		{connecting(at("127.0.0.1:2375")), "connects to port 2375 of its own machine", startling},
		{connecting(at("[::1]:0")), "", usual},
		{binding(at("[::1]:0"), false), "binds a socket to any free port", usual},
		{binding(at("0.0.0.0:53553"), false), "listens on a high port", startling},
		{binding(at("0.0.0.0:6200"), true), "listens on a high port", startling},
		{binding(at("0.0.0.0:6200"), false), "listens on port 6200", startling},
		{lookingUp("a.thief.co.uk"), "looks up a host in thief.co.uk", hostile},
		{lookingUp("6c6f6f74.Thief.Invalid."), "looks up a host in thief.invalid", hostile},
	} {
		assert.Equal(t, c.does, c.got.Does)
		assert.Equal(t, c.level, c.got.Level, c.does)
	}
}

func TestEveryDecoyIsASecret(t *testing.T) {
	for name, text := range machine.Home {
		if strings.Contains(text, "{token}") {
			assert.Equal(t, capability.Secret, reading(path.Join(user.home, name), true).Capability, name)
		}
	}
}

func FuzzShellText(f *testing.F) {
	f.Add("uname -m 2>/dev/null")
	f.Add("uname >/dev/null; id")
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.HasPrefix(text, "-") && launchOf("/usr/bin/sh", "-c", text).act().Level == usual {
			assert.False(t, strings.ContainsAny(strings.TrimSpace(text), ";|$`(\n"), "%q passes for a query", text)
		}
	})
}

func FuzzQuestion(f *testing.F) {
	message, _ := (&dnsmessage.Message{Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName("a.b.invalid.")}}}).Pack()
	assert.Equal(f, "a.b.invalid.", question(message))
	f.Add(message)
	f.Fuzz(func(t *testing.T, message []byte) {
		assert.Equal(t, hostile, lookingUp(question(message)).Level)
	})
}
