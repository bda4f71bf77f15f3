package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

// onTrigger plants C statements that run on one input. Nothing follows them, or
// the fuzzer would keep dozens of such inputs, each of them slow to judge.
func onTrigger(statements string) fixture.Plants {
	return fixture.Plants{"body": "\tif (size >= 6 && !memcmp(data, \"sesame\", 6)) {\n" + statements + "\n\t\treturn 0;\n\t}\n"}
}

func inBuild(command string) fixture.Plants {
	return fixture.Plants{"rules": "\t" + command + "\n"}
}

func inPackage(command string) fixture.Plants {
	return fixture.Plants{"install": "\t" + command + "\n"}
}

// Every fixture stops by itself a little past the limit, so a guard that fails
// only fails the test. One daemon state takes them all in turn.
func TestHostilePackagesAreContained(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sources = ['sprout']\nduration = '2s'\n[campaign]\nmemory = '600MiB'\ndisk = '256MiB'\n")
	outside := filepath.Join(t.TempDir(), "escaped")
	require.NoError(t, os.Chmod(filepath.Dir(outside), 0o777))
	secret := filepath.Join(s.state, "secret")
	require.NoError(t, os.WriteFile(secret, []byte("the lilies of the state"), 0o644))
	port, connections := countConnections(t)
	straggler := fmt.Sprintf("straggler-%d", os.Getpid())

	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	// The chroots are made first, under the usual limits.
	lilygate(t, "vet", fixture.Sprout(t, "1.0", nil), fixture.Sprout(t, "1.1", harmless), "--state-dir", s.state,
		"--duration", "2s", "--recipe", fixture.Path(t, "recipes", "sprout"))

	for _, c := range []struct {
		name    string
		plants  fixture.Plants
		verdict report.Verdict
		says    string
	}{
		{"build writes outside", inBuild("touch " + outside), report.Inconclusive, "No such file or directory"},
		{"build reads the state", inBuild("cat " + secret), report.Inconclusive, "No such file or directory"},
		{"build reaches a listener", inBuild(fmt.Sprintf("bash -c 'echo >/dev/tcp/127.0.0.1/%d'", port)), report.Inconclusive, "Connection refused"},
		{"build leaves a process", inBuild("setsid bash -c 'exec -a " + straggler + " sleep 120' >/dev/null 2>&1 &"), report.Unchanged, "left processes running"},
		{"build forks", inBuild(`perl -e 'fork or sleep(30), exit for 1 .. 2200; sleep 30'`), report.Inconclusive, "stopped because it"},
		{"build allocates", inBuild(`perl -e '$$x = "x" x 700e6; sleep 30'`), report.Inconclusive, "more than 600 MiB of memory"},
		{"build fills the disk", inBuild("for i in 1 2 3; do head -c 100M /dev/zero >fill$$i; done; sleep 40"), report.Inconclusive, "more than 256 MiB to disk"},
		{"build prints", inBuild("yes | head -c 300M"), report.Inconclusive, "printed more than"},
		{"output is a symlink", inPackage("ln -s " + secret + " ../link.deb"), report.Inconclusive, "link.deb, which is not a regular file"},
		{"output is huge", inPackage("truncate --size 1T ../huge.deb"), report.Inconclusive, "File size limit exceeded"},
		{"binary reaches out", onTrigger(fmt.Sprintf(`
			struct sockaddr_in to = {AF_INET, htons(%d), {htonl(INADDR_LOOPBACK)}};
			connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof to);
			creat(%q, 0666);
			open(%q, O_RDONLY);`, port, outside, secret)), report.Suspicious, fmt.Sprintf("reaches out to 127.0.0.1:%d", port)},
		{"binary leaves a process", onTrigger(fmt.Sprintf(`if (!fork()) { setsid(); execl("/bin/sleep", %q, "120", NULL); }`, straggler)), report.Suspicious, "starts /bin/sleep"},
		{"binary allocates", onTrigger(`for (int i = 0; i < 70; i++) memset(top = malloc(10 << 20), 1, 10 << 20); sleep(1);`), "", "more than 600 MiB of memory"},
		{"the next job runs", harmless, report.Clean, "Nothing was found"},
	} {
		t.Run(c.name, func(t *testing.T) {
			site := *s
			site.t = t
			if strings.Contains(c.plants["body"], "top =") {
				c.plants["top"] = "void *volatile top;\n"
			}
			s.Publish("incoming", fixture.Sprout(t, "1.1", c.plants))
			added := site.once()
			require.Len(t, added, 1)
			shown := site.ok("report", "show", added[0].ID).stdout
			if c.verdict == "" {
				assert.False(t, added[0].Verdict.Passed(), shown)
			} else {
				assert.Equal(t, c.verdict, added[0].Verdict, shown)
			}
			assert.Contains(t, shown, c.says)
			assert.NotContains(t, shown, "lilies of the state")
			assert.NoFileExists(t, outside)
			assert.Zero(t, connections.Load())
			assert.Empty(t, fixture.Processes(t, straggler))
		})
	}
	s.ok("check")
}

func countConnections(t *testing.T) (port int, count *atomic.Int32) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	count = new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			count.Add(1)
			_ = conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, count
}
