package debdiff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/model/trace"
)

func TestGains(t *testing.T) {
	compile := func(code, flags string) string {
		return fmt.Sprintf("echo '#include <stdlib.h>\n%s' | gcc -shared -fPIC -xc - %s -o usr/bin/tree\n", code, flags)
	}
	const unit = "mkdir -p usr/lib/systemd/system; echo >usr/lib/systemd/system/tree.service "
	const plain = `int f(void) { return rand(); }`
	const resolved = plain + ` static void *pick(void) { return f; } %s int g(void) __attribute__((ifunc("pick"))); int h(void) { return g(); }`
	older := packed(t, compile(plain, "")+"mkdir -p lib/systemd/system; echo a >lib/systemd/system/tree.service")
	for script, want := range map[string]string{
		compile(`int f(void) { return atoi("1"); }`, ""): "",
		unit + "a":                             "",
		unit + "b":                             "/usr/lib/systemd/system/tree.service is a changed systemd unit",
		"install -D /dev/null etc/cron.d/tree": "/etc/cron.d/tree is a new cron job",
		"chmod u+s usr/bin/tree":               "/usr/bin/tree is now setuid",
		compile(`int f(void) { return system("true"); }`, ""):                   "/usr/bin/tree newly imports system",
		compile(plain, "-Wl,--no-as-needed -lm"):                                "/usr/bin/tree newly needs libm.so.6",
		compile(`__attribute__((constructor)) void f(void) { rand(); }`, ""):    "/usr/bin/tree has 1 new constructor",
		compile(fmt.Sprintf(resolved, ""), ""):                                  "/usr/bin/tree has 1 new ifunc",
		compile(fmt.Sprintf(resolved, "static"), ""):                            "/usr/bin/tree has 1 new ifunc",
		compile(plain, "") + "mv usr/bin/tree usr/bin/another-of-the-same-kind": "",
	} {
		newer := packed(t, script)
		assert.Equal(t, "["+want+"]", fmt.Sprint(Gains(newer, older)), script)
		assert.Empty(t, Gains(newer, newer), script)
		assert.Equal(t, Gains(newer, older), Gains(slices.Concat(newer, newer), older), "two packages with one file")
	}
}

func TestScriptNews(t *testing.T) {
	calls := func(lines ...string) (events []trace.Event) {
		for _, line := range lines {
			words := strings.Fields(line)
			events = append(events, trace.Event{Call: words[0], Args: words[1:]})
		}
		return events
	}
	older := calls("execve /usr/sbin/ldconfig", "openat /var/lib/tree/1.0/state write")
	newer := calls(
		"execve /sbin/ldconfig", "openat /var/lib/tree/1.1/state write", "execve /usr/bin/sed s/a/b/", "openat /tmp/x write", "openat /etc/hosts read",
		"execve /usr/sbin/useradd guest", "openat /root/.ssh/authorized_keys write", "setxattr /usr/bin/tree security.capability", "connect 192.0.2.1:80",
	)
	assert.Equal(t, []string{"reach 192.0.2.1:80", "set file capabilities", "write /root/.ssh/authorized_keys", "run useradd guest"}, ScriptNews(older, newer))
	assert.Empty(t, ScriptNews(newer, newer))
}
