package fuzz

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/elastic/go-seccomp-bpf/arch"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"lilygate/internal/fixture"
	"lilygate/internal/model/corpus"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// BenchmarkLimitFuzzer has AFL++ run limits.c on one core.
func BenchmarkLimitFuzzer(b *testing.B) {
	w, base := fixture.Chroot(b)
	tools, err := base.WithFuzzer(b.Context())
	fixture.MustBuild(b, err)
	built, err := w.Sandbox.NewLayer()
	require.NoError(b, err)
	spec := sandbox.Spec{Root: tools.Layers, Keep: built, Files: map[string]sandbox.File{"limits.c": {Path: fixture.Path(b, "programs", "limits.c")}}}
	_, err = w.Run(b.Context(), "compiling", spec, sandbox.Command{Args: []string{"/usr/bin/afl-clang-fast", "-o", "/opt/program", sandbox.FilesDir + "/limits.c"}})
	fixture.MustBuild(b, err)

	for _, c := range []struct {
		what    string
		amount  int
		refusal string
	}{
		{"processes", 513, "stopped because it ran more than 512 processes and threads"},
		{"memory", 6144 + 256, "stopped because it used more than 6144 MiB of memory"},
		{"edges", maxEdges + 1, "AFL++ gave up: Target's coverage map size"},
		{"slowness", 300, ""},
	} {
		b.Run(c.what, func(b *testing.B) {
			target := Target{Tools: tools.Layers, Program: ptrace.Program{
				Root: append(slices.Clone(base.Layers), built), Feed: ptrace.Stdin,
				Command: sandbox.Command{Args: []string{"/opt/program", c.what, strconv.Itoa(c.amount)}, User: sandbox.Account(chroot.Runner)},
			}}
			for b.Loop() {
				keptSlow := false
				_, err := Run(b.Context(), w.Sandbox, target, Plan{Duration: time.Minute, Cores: 1}, func(u Update) Reply {
					keptSlow = keptSlow || c.refusal == "" && slices.ContainsFunc(u.Inputs, func(input []byte) bool { return bytes.HasPrefix(input, []byte("s")) })
					return Reply{Stop: keptSlow}
				})
				if c.refusal != "" {
					assert.ErrorContains(b, err, c.refusal)
				} else if assert.NoError(b, err) {
					assert.True(b, keptSlow)
				}
			}
		})
	}
}

func TestSeedsThatTakeTooLongAreRefused(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		f := &fleet{harvest: newHarvest(dir, nil), sentinel: &sentinel{}, gauges: &gauges{}}
		assert.EqualError(t, f.watch(time.Hour, nil, func(Update) error { return nil }), "AFL++ did not get through its seeds in 10m0s")
	})
}

// A target can fill a folder beside libFuzzer's corpus, and show it all at once.
func BenchmarkLimitLibFuzzer(b *testing.B) {
	w, base := fixture.Chroot(b)
	const script = `use Digest::SHA 'sha1_hex';
		mkdir '/var/tmp/full';
		for (1 .. 4096) { open F, '>', '/var/tmp/full/' . sha1_hex(pack 'a1048576', $_); print F; truncate F, 1 << 20; close F }
		rename '/var/tmp/full', "$ARGV[0]/../faults";
		sleep 60`
	program := ptrace.Program{Command: sandbox.Command{Args: []string{"/usr/bin/perl", "-e", script}}}
	spec := sandbox.Spec{Root: base.Layers, Limits: sandbox.Limits{Memory: 3 * maxHarvest, Time: 3 * time.Minute}}
	for b.Loop() {
		_, err := converse(b.Context(), w.Sandbox, libFuzzerAgent, spec, order{Program: program}, func(Update) Reply { return Reply{} })
		assert.EqualError(b, err, "it kept more than 1024 MiB of inputs")
	}
}

func TestTheSentinelKeepsFewInputsOfACall(t *testing.T) {
	name := filepath.Join(t.TempDir(), "input")
	require.NoError(t, os.WriteFile(name, make([]byte, corpus.MaxInputSize+1), 0o600))
	stdin, err := os.Open(name)
	require.NoError(t, err)
	defer stdin.Close()
	native, err := arch.GetInfo("")
	require.NoError(t, err)
	s := &sentinel{feed: ptrace.Stdin, counts: map[string]int{}}
	hear := s.meet(sandbox.Launched{Stdin: stdin})
	setuid := func(id int) {
		hear(sandbox.Call{Entry: uint32(native.ID), Number: unix.SYS_SETUID, Args: [6]uint64{uint64(id)}})
	}

	for range 4 {
		setuid(0)
	}
	kept, _ := s.take()
	require.Len(t, kept, 3)
	assert.Len(t, kept[0], corpus.MaxInputSize)

	require.NoError(t, os.Truncate(name, 1))
	for id := range 201 {
		setuid(id)
	}
	kept, _ = s.take()
	assert.Len(t, kept, 200-3)
}

func TestTooLargeAHarvestIsRefused(t *testing.T) {
	dir := t.TempDir()
	queue := filepath.Join(dir, "afl0", "queue")
	require.NoError(t, os.MkdirAll(queue, 0o700))
	for i := range 3 {
		name := fmt.Sprint(queue, "/id:", i)
		require.NoError(t, os.WriteFile(name, []byte(name), 0o600))
		require.NoError(t, os.Truncate(name, corpus.MaxInputSize))
	}
	h := newHarvest(dir, nil)
	h.size = maxHarvest - corpus.MaxInputSize
	_, err := h.collect(0)
	assert.EqualError(t, err, "AFL++ kept more than 1024 MiB of inputs")
	assert.Equal(t, maxHarvest+corpus.MaxInputSize, h.size, "it reads no further")
}
