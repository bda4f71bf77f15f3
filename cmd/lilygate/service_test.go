package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/policy/queue"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/journal"
)

// patience bounds a wait for something that must happen. It measures nothing.
const patience = 10 * time.Minute

// service is a running daemon, with what it has said.
type service struct {
	*site
	cmd          *exec.Cmd
	ended, spoke chan struct{}

	mu     sync.Mutex
	events []map[string]any
	// seen is how many events await has passed.
	seen int
}

// start starts a daemon, by default with the subcommand alone.
func (s *site) start(prepare ...func(*exec.Cmd)) *service {
	s.t.Helper()
	d := &service{site: s, ended: make(chan struct{}), spoke: make(chan struct{}, 1)}
	d.cmd = exec.CommandContext(s.t.Context(), "lilygate", "daemon", "--config", s.config)
	for _, change := range prepare {
		change(d.cmd)
	}
	stderr, err := d.cmd.StderrPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, d.cmd.Start())
	go func() {
		defer close(d.ended)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			event := map[string]any{"message": lines.Text()}
			_ = json.Unmarshal(lines.Bytes(), &event)
			d.mu.Lock()
			d.events = append(d.events, event)
			d.mu.Unlock()
			select {
			case d.spoke <- struct{}{}:
			default:
			}
		}
		_ = d.cmd.Wait()
	}()
	s.t.Cleanup(func() {
		<-d.ended
		assert.NotContains(s.t, d.said(), "DATA RACE")
	})
	return d
}

func (d *service) said() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var text strings.Builder
	for _, event := range d.events {
		fmt.Fprintln(&text, event["message"])
	}
	return text.String()
}

// plainLine is the kind of what does not come from the log.
var plainLine journal.Event

// await waits for the next event of a kind whose message holds words.
func (d *service) await(kind journal.Event, words string) map[string]any {
	d.t.Helper()
	for deadline, over := time.After(patience), false; ; {
		d.mu.Lock()
		unseen := d.events[d.seen:]
		d.mu.Unlock()
		for _, event := range unseen {
			d.seen++
			if id, _ := event["message_id"].(string); id == kind.ID && strings.Contains(event["message"].(string), words) {
				return event
			}
		}
		if over {
			require.FailNow(d.t, "the daemon never said "+words, d.said())
		}
		select {
		case <-d.spoke:
		case <-d.ended:
			over = true
		case <-deadline:
			over = true
		}
	}
}

func (d *service) signal(signal syscall.Signal) {
	d.t.Helper()
	require.NoError(d.t, d.cmd.Process.Signal(signal))
}

func (d *service) stop() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	<-d.ended
	require.Zero(d.t, d.cmd.ProcessState.ExitCode(), d.said())
}

func (s *site) jobs(args ...string) []overview.Job {
	s.t.Helper()
	return decode[[]overview.Job](s.t, s.ok(append(args, "--format", "json")...))
}

// listenAsSystemd gives a daemon a notify socket, a watchdog and its control
// socket, and returns a function that waits for a notification.
func listenAsSystemd(t *testing.T, controlPath string) (prepare func(*exec.Cmd), await func(words string)) {
	t.Helper()
	notifyPath := filepath.Join(t.TempDir(), "notify")
	notifications, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: notifyPath})
	require.NoError(t, err)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: controlPath})
	require.NoError(t, err)
	socket, err := listener.File()
	require.NoError(t, err)
	// A datagram socket holds few messages, and a full one would block the daemon.
	heard := make(chan string, 100_000)
	go func() {
		for message := make([]byte, 4096); ; {
			n, err := notifications.Read(message)
			if err != nil {
				return
			}
			heard <- string(message[:n])
		}
	}()
	t.Cleanup(func() { _, _, _ = notifications.Close(), listener.Close(), socket.Close() })

	return func(cmd *exec.Cmd) {
			cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `LISTEN_PID=$$ exec "$@"`, "sh"}, cmd.Args...)
			cmd.ExtraFiles = []*os.File{socket}
			cmd.Env = append(os.Environ(), "LISTEN_FDS=1", "NOTIFY_SOCKET="+notifyPath, "WATCHDOG_USEC=600000")
		}, func(words string) {
			for deadline := time.After(patience); ; {
				select {
				case message := <-heard:
					if strings.Contains(message, words) {
						return
					}
				case <-deadline:
					require.FailNow(t, "systemd was never told "+words)
				}
			}
		}
}

func TestServiceUnderSystemd(t *testing.T) {
	t.Parallel()
	metrics := fixture.FreePort(t)
	settings := fmt.Sprintf("sources = ['sprout']\nduration = '1h'\n[metrics]\nlisten = %q\n", metrics)
	s := newSite(t, settings)
	s.Publish("shipped", fixture.Sprout(t, "1.0", nil))
	prepare, notified := listenAsSystemd(t, filepath.Join(s.state, "control.sock"))
	d := s.start(prepare)
	notified("READY=1")
	notified("STATUS=idle; 0 waiting\nWATCHDOG=1")
	notified("WATCHDOG=1")
	assert.Contains(t, s.run("daemon", "--once").stderr, "a daemon is running")

	s.Publish("incoming", fixture.Sprout(t, "1.1", harmless))
	queued := s.jobs("enqueue", "sprout=1.1")
	require.Len(t, queued, 1)
	notified("STATUS=vetting sprout 1.1 (baseline)")
	status := decode[overview.Status](t, s.ok("status", "--format", "json"))
	require.Len(t, status.Running, 1)
	assert.Equal(t, queued[0].ID, status.Running[0].Job)
	assert.Contains(t, s.ok("queue").stdout, "running")
	assert.Empty(t, s.reports(), "reports can be read while the daemon runs")

	assert.Equal(t, queue.Cancelled, s.jobs("cancel", queued[0].ID.Short())[0].State)
	notified("STATUS=idle")
	assert.Equal(t, 2, s.run("cancel", "sprout").status)

	require.NoError(t, os.WriteFile(s.config, []byte("state_dir = 7"), 0o600))
	d.signal(syscall.SIGHUP)
	notified("RELOADING=1")
	notified("READY=1")
	d.await(journal.ReloadRefused, "line 1")
	s.configure(fixture.Suite(t), fixture.Suite(t), strings.Replace(settings, "1h", "1s", 1))
	d.signal(syscall.SIGHUP)
	d.await(journal.Reloaded, "")
	assert.Empty(t, s.jobs("queue"), "a poll does not revive a cancelled job")

	s.ok("retry", "sprout")
	verdict := d.await(journal.Concluded, "sprout 1.1: clean")
	assert.Subset(t, verdict, map[string]any{"source": "sprout", "version": "1.1", "campaign": queued[0].ID.Short(), "verdict": "clean"})
	assert.Equal(t, verdict["report"], s.jobs("enqueue", "sprout")[0].Report)

	page := fetch(t, "http://"+metrics+"/metrics")
	assert.Contains(t, page, `lilygate_reports_total{verdict="clean"} 1`)
	assert.Contains(t, page, `lilygate_jobs_pending{priority="urgent"} 0`)
	assert.NotContains(t, page, "sprout")

	d.stop()
	notified("STOPPING=1")
	assert.Len(t, s.reports(), 1)
}

func fetch(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}
