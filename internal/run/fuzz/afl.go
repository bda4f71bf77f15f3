package fuzz

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

// afl starts AFL++'s programs on one target, from inside its sandbox.
type afl struct {
	launcher string
	env      []string
}

// maxEdges is ten times what PHP has.
const maxEdges = 1 << 21

var execLimitMillis = strconv.FormatInt(execLimit.Milliseconds(), 10)

func newAFL(in *sandbox.Inside, program ptrace.Program, usual []string) (afl, error) {
	launch := sandbox.Launch{
		Command:      program.Command,
		PassEnv:      []string{"AFL_", "__AFL_", "___AFL_", "LD_BIND_NOW="},
		SharedMemory: []string{"__AFL_SHM_ID", inputSegment, "__AFL_CMPLOG_SHM_ID"},
	}
	if usual != nil {
		launch.Usual = slices.Concat(usual, forkServersCalls)
	}
	switch program.Feed {
	case ptrace.Harness:
		// AFL++ would set these on finding its marks in the binary, but it sees the launcher.
		launch.Command.Env = append(launch.Command.Env, "__AFL_PERSISTENT=1", "__AFL_DEFER_FORKSRV=1")
	case ptrace.File:
		launch.StdinAt = ptrace.InputPath
		if err := os.WriteFile(sandbox.JailDir+ptrace.InputPath, nil, 0o644); err != nil {
			return afl{}, err
		}
	case ptrace.Stdin, ptrace.Arguments, ptrace.Connection:
	}
	launcher, env, err := in.Launcher(launch)
	return afl{launcher: launcher, env: append(env,
		"PATH=/usr/bin",
		// It sizes its map only after inspecting the binary, but shrinks one that is too large.
		"AFL_MAP_SIZE="+strconv.Itoa(maxEdges),
		// Each AFL++ knows only some of what follows, and would pause to say so.
		"AFL_IGNORE_UNKNOWN_ENVS=1",
		"AFL_SKIP_BIN_CHECK=1",
		"AFL_NO_UI=1",
		"AFL_FAST_CAL=1",
		"AFL_FORKSRV_INIT_TMOUT=30000",
		// An instrumented plug-in shares edges with the rest, which beats refusing it.
		"AFL_IGNORE_PROBLEMS=1",
		// The host's core_pattern, governor and other users' CPUs are not ours to set.
		"AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
		"AFL_SKIP_CPUFREQ=1",
		"AFL_NO_AFFINITY=1",
		// Otherwise an input that is slow, but under a second, is dropped unseen.
		"AFL_HANG_TMOUT="+execLimitMillis,
		"AFL_SKIP_CRASHES=1",
		"AFL_SYNC_TIME=1",
		"AFL_STATSD=1",
	)}, err
}

// start starts a tool on the target, with its output in the file log.
func (a afl) start(log, tool string, args ...string) (pid int, err error) {
	out, err := os.Create(log)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	argv := append(append([]string{tool}, args...), "-m", "none", "-t", execLimitMillis, "--", a.launcher)
	pid, err = syscall.ForkExec(filepath.Join("/usr/bin", tool), argv, &syscall.ProcAttr{
		Dir: sandbox.WorkDir, Env: a.env, Files: []uintptr{null.Fd(), out.Fd(), out.Fd()},
	})
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", tool, err)
	}
	return pid, nil
}

var (
	escapes = regexp.MustCompile("\x1b(\\[[0-9;?]*[a-zA-Z]|[()].)|[\x0e\x0f]")
	abort   = regexp.MustCompile(`(?:PROGRAM ABORT|SYSTEM ERROR) : (.*)`)
)

// lastWords explains why a tool ended, from its log.
func lastWords(log string) error {
	const keep = 300
	content, err := os.ReadFile(log)
	if err != nil {
		return err
	}
	text := strings.TrimSpace(escapes.ReplaceAllString(string(content), ""))
	if match := abort.FindStringSubmatch(text); match != nil {
		return errors.New(strings.TrimSpace(match[1]))
	}
	return errors.New(strings.Join(strings.Fields(text[max(0, len(text)-keep):]), " "))
}

// writeInputs puts each input in a file of dir that is named by its index.
func writeInputs(dir string, inputs [][]byte) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for i, input := range inputs {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), input, 0o600); err != nil {
			return err
		}
	}
	return nil
}
