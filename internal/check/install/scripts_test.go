package install

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/model/trace"
)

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
