package sandbox_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

func bash(script string) sandbox.Command {
	return sandbox.Command{Args: []string{"/bin/bash", "-c", script}}
}

func output(t *testing.T, host *sandbox.Host, spec sandbox.Spec, command sandbox.Command) string {
	t.Helper()
	var out bytes.Buffer
	spec.Log = &out
	err := host.Run(t.Context(), spec, command)
	require.NoError(t, err, "%s", &out)
	return out.String()
}

func TestProgramChangesUser(t *testing.T) {
	w, base := fixture.Chroot(t)
	spec := sandbox.Spec{Root: fixture.Compile(t, w, base, "ids.c")}
	for _, c := range []struct {
		user     sandbox.User
		to, want string
	}{
		{sandbox.User{}, "65534", "uid 0/0 gid 0/0\nuid 65534/65534 gid 65534/65534\n"},
		{sandbox.User{UID: 1000, GID: 100, EGID: 100}, "33", "uid 1000/0 gid 100/100\nuid 33/33 gid 33/33\n"},
		{sandbox.Account(1000), "0", "uid 1000/1000 gid 1000/1000\nrefused\n"},
		{sandbox.User{}, "65536", "uid 0/0 gid 0/0\nrefused\n"},
	} {
		assert.Equal(t, c.want, output(t, w.Sandbox, spec, sandbox.Command{Args: []string{"/opt/program", c.to}, User: c.user}))
	}
}

func TestRootIsASubordinateID(t *testing.T) {
	w, base := fixture.Chroot(t)
	ids, err := sandbox.SubordinateIDs()
	require.NoError(t, err)
	assert.NotZero(t, ids.UID)
	got := output(t, w.Sandbox, sandbox.Spec{Root: base.Layers}, bash("cat /proc/self/uid_map"))
	assert.Equal(t, []string{"0", fmt.Sprint(ids.UID), "65536"}, strings.Fields(got))
}

func TestRootInTheJailLacksPrivileges(t *testing.T) {
	w, base := fixture.Chroot(t)
	spec := sandbox.Spec{Root: fixture.Compile(t, w, base, "privileges.c")}
	assert.Equal(t, "inet granted\nvsock refused\nio_uring refused\nuntraced child refused\nmount refused\nnamespace refused\nptrace refused\nagent's root refused\n",
		output(t, w.Sandbox, spec, sandbox.Command{Args: []string{"/opt/program"}}))
}

func TestNothingOfTheHostShows(t *testing.T) {
	t.Setenv("HOST_SECRET", "lily")
	w, base := fixture.Chroot(t)
	got := output(t, w.Sandbox, sandbox.Spec{Root: base.Layers}, bash(fmt.Sprintf(
		`ls -d %q 2>/dev/null; printenv HOST_SECRET; ls /proc/self/fd/ | xargs; grep -o '^ *[a-z0-9]*:' /proc/net/dev | xargs`, base.Top())))
	lines := strings.Split(got, "\n")
	assert.Equal(t, "0 1 2 3", lines[0], "only the standard streams, and ls's own directory")
	assert.Contains(t, lines[1], "lo:")
	assert.NotContains(t, lines[1], "eth")
}

func TestOnlyTheGivenServerIsReachable(t *testing.T) {
	w, base := fixture.Chroot(t)
	outside, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer outside.Close()
	spec := sandbox.Spec{Root: base.Layers, Server: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "served")
	})}
	got := output(t, w.Sandbox, spec, bash(fmt.Sprintf(`
		(exec 3<>/dev/tcp/127.0.0.1/%d) 2>/dev/null && echo reached
		exec 3<>/dev/tcp/127.0.0.1/3142; printf 'GET / HTTP/1.0\r\n\r\n' >&3; tail -n 1 <&3`, outside.Addr().(*net.TCPAddr).Port)))
	assert.Equal(t, "served", got)
}

func TestChangesAreThrownAwayUnlessKept(t *testing.T) {
	w, base := fixture.Chroot(t)
	check := bash("cat /etc/mark 2>/dev/null; ls -d /etc/apt 2>/dev/null; true")
	change := bash("echo changed >/etc/mark; rm -r /etc/apt")

	output(t, w.Sandbox, sandbox.Spec{Root: base.Layers}, change)
	assert.Equal(t, "/etc/apt\n", output(t, w.Sandbox, sandbox.Spec{Root: base.Layers}, check))

	kept, err := w.Sandbox.NewLayer()
	require.NoError(t, err)
	output(t, w.Sandbox, sandbox.Spec{Root: base.Layers, Keep: kept}, change)
	assert.Equal(t, "changed\n", output(t, w.Sandbox, sandbox.Spec{Root: append(base.Layers, kept)}, check))
}

func TestABlendedLayerHidesOnlyWhatItRemoved(t *testing.T) {
	w, base := fixture.Chroot(t)
	made := func(script string) sandbox.Layer {
		layer, err := w.Sandbox.NewLayer()
		require.NoError(t, err)
		output(t, w.Sandbox, sandbox.Spec{Root: base.Layers, Keep: layer}, bash(script))
		return layer
	}
	slid := made("mkdir -p /usr/lib/shared/bin && touch /usr/lib/shared/bin/clang")
	top := made("mkdir -p /usr/lib/new/bin && touch /usr/lib/new/bin/doxygen && mv /usr/lib/new /usr/lib/shared; rm -r /etc/skel && mkdir /etc/skel")
	require.NoError(t, w.Sandbox.Blend(t.Context(), top, base.Layers))
	both := sandbox.Spec{Root: slices.Concat(base.Layers, []sandbox.Layer{slid, top})}
	assert.Equal(t, "clang\ndoxygen\n", output(t, w.Sandbox, both, bash("ls /usr/lib/shared/bin; ls -A /etc/skel")))
}

func TestFilesAndMountsAreReadOnly(t *testing.T) {
	w, base := fixture.Chroot(t)
	spec := sandbox.Spec{
		Root: base.Layers, Mounts: []sandbox.Mount{{Layer: base.Layers[0], At: "/image"}},
		Files: map[string]sandbox.File{"note": {Data: []byte("given\n")}},
	}
	got := output(t, w.Sandbox, spec, bash("cat /lilygate/note; touch /lilygate/x /image/x; true"))
	assert.True(t, strings.HasPrefix(got, "given\n"))
	assert.Equal(t, 2, strings.Count(got, "Read-only file system"), got)
}

func TestALogKeepsTheOrderOfBothStreams(t *testing.T) {
	w, base := fixture.Chroot(t)
	got := output(t, w.Sandbox, sandbox.Spec{Root: base.Layers}, bash("for i in {1..200}; do echo out; echo err >&2; done"))
	assert.Equal(t, strings.Repeat("out\nerr\n", 200), got)
}

func TestFailureStopsLaterCommands(t *testing.T) {
	w, base := fixture.Chroot(t)
	var out bytes.Buffer
	err := w.Sandbox.Run(t.Context(), sandbox.Spec{Root: base.Layers, Log: &out}, bash("echo one >/dev/stderr; exit 7"), bash("echo two"))
	require.ErrorAs(t, err, new(*sandbox.ExitError))
	assert.EqualError(t, err, "exit status 7")
	assert.Equal(t, "one\n", out.String())
}

// cancelOnWrite cancels a context as soon as the sandbox has said something.
type cancelOnWrite context.CancelFunc

func (c cancelOnWrite) Write(p []byte) (int, error) {
	c()
	return len(p), nil
}

func TestNoProcessOutlivesItsSandbox(t *testing.T) {
	w, base := fixture.Chroot(t)
	name := fmt.Sprintf("straggler-%d", os.Getpid())
	leave := fmt.Sprintf("setsid bash -c 'exec -a %s sleep 60' & sleep 0.2; echo started", name)

	output(t, w.Sandbox, sandbox.Spec{Root: base.Layers}, bash(leave))
	assert.Empty(t, fixture.Processes(t, name))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := w.Sandbox.Run(ctx, sandbox.Spec{Root: base.Layers, Log: cancelOnWrite(cancel)}, bash(leave+"; sleep 60"))
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, fixture.Processes(t, name))
}

func TestCacheKeepsOnlyWhatSucceeded(t *testing.T) {
	host, err := sandbox.Open(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer host.Close()
	key := digest.Key("layer")
	fill := func(note string, err error) func(sandbox.Layer) (string, error) {
		return func(sandbox.Layer) (string, error) { return note, err }
	}

	_, _, err = sandbox.Cached(t.Context(), host, key, fill("failed", io.ErrUnexpectedEOF))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	first, _, err := sandbox.Cached(t.Context(), host, key, fill("first", nil))
	require.NoError(t, err)
	second, note, err := sandbox.Cached(t.Context(), host, key, fill("second", nil))
	require.NoError(t, err)
	assert.Equal(t, first, second)
	assert.Equal(t, "first", note)
}

func TestACacheThatLostItsOwnersIsDropped(t *testing.T) {
	dir, key := t.TempDir(), digest.Key("layer")
	host, err := sandbox.Open(t.Context(), dir)
	require.NoError(t, err)
	_, _, err = sandbox.Cached(t.Context(), host, key, func(layer sandbox.Layer) (bool, error) { return true, os.Mkdir(string(layer)+"/fs", 0o755) })
	require.NoError(t, err)
	_, _, found := sandbox.Peek[bool](host, key)
	require.True(t, found)
	require.NoError(t, host.Close())

	host, err = sandbox.Open(t.Context(), dir)
	require.NoError(t, err)
	defer host.Close()
	_, _, found = sandbox.Peek[bool](host, key)
	assert.False(t, found)
}

func TestOpenSweepsOnlyAbandonedScratch(t *testing.T) {
	dir := t.TempDir()
	busy, err := sandbox.Open(t.Context(), dir)
	require.NoError(t, err)
	inUse, err := busy.NewLayer()
	require.NoError(t, err)
	abandoned := filepath.Join(dir, "scratch", "killed")
	require.NoError(t, os.MkdirAll(filepath.Join(abandoned, "layer"), 0o700))

	next, err := sandbox.Open(t.Context(), dir)
	require.NoError(t, err)
	assert.NoDirExists(t, abandoned)
	assert.DirExists(t, string(inUse))

	require.NoError(t, busy.Close())
	require.NoError(t, next.Close())
	left, err := os.ReadDir(filepath.Join(dir, "scratch"))
	require.NoError(t, err)
	assert.Empty(t, left)
}
