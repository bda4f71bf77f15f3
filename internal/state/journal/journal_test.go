package journal_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"lilygate/internal/state/journal"
)

// The journal's socket has a fixed path, so the test runs again in a mount
// namespace of its own, where it can listen there.
func TestNativeProtocol(t *testing.T) {
	const inside = "JOURNAL_TEST_IN_NAMESPACE"
	if os.Getenv(inside) == "" {
		cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), inside+"=1")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Contains(t, string(out), "--- PASS")
		return
	}
	require.NoError(t, unix.Mount("tmpfs", "/run", "tmpfs", 0, ""))
	require.NoError(t, os.MkdirAll("/run/systemd/journal", 0o755))
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: "/run/systemd/journal/socket"})
	require.NoError(t, err)
	var stderr unix.Stat_t
	require.NoError(t, unix.Fstat(2, &stderr))
	t.Setenv("JOURNAL_STREAM", fmt.Sprintf("%d:%d", stderr.Dev, stderr.Ino))

	journal.Postponed.In(journal.New(journal.Auto)).Str(journal.Source, "xz-utils").Str(journal.Version, "5.6.1-1\nPRIORITY=0").Msg("xz-utils: put off")
	datagram := make([]byte, 1<<16)
	n, err := socket.Read(datagram)
	require.NoError(t, err)
	assert.Subset(t, strings.Split(string(datagram[:n]), "\n"), []string{
		"MESSAGE=xz-utils: put off", "PRIORITY=4", "SOURCE=xz-utils", "MESSAGE_ID=" + journal.Postponed.ID, "SYSLOG_IDENTIFIER=lilygate",
	})
	assert.Contains(t, string(datagram[:n]), "VERSION\n\x12\x00\x00\x00\x00\x00\x00\x005.6.1-1\nPRIORITY=0\n", "a line break stays inside its field")
}

func TestTheCatalogExplainsEveryEvent(t *testing.T) {
	ids := func(path string) []string {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return regexp.MustCompile(`[0-9a-f]{32}`).FindAllString(string(content), -1)
	}
	require.Contains(t, ids("event.go"), journal.Concluded.ID)
	assert.ElementsMatch(t, ids("event.go"), ids("../../../systemd/lilygate.catalog"))
}
