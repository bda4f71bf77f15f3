package oracle_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/check/oracle"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/job"
	"lilygate/internal/model/trace"
)

func profile(calls string) oracle.Profile {
	return oracle.ProfileOf(strings.Fields(calls))
}

func finished(calls string) oracle.Behavior {
	return oracle.Behavior{Profile: profile(calls), Finished: true}
}

func TestJudge(t *testing.T) {
	for name, c := range map[string]struct {
		mode           job.Mode
		standard       []string
		newer, older   string
		added, missing string
	}{
		"standard, though new":     {job.Paper, []string{"getpid"}, "getpid", "", "", ""},
		"atypical and new":         {job.Paper, []string{"read"}, "read socket", "read", "socket", ""},
		"atypical, but in OLD":     {job.Paper, []string{"read"}, "read openat", "read openat", "", ""},
		"only the odd calls count": {job.Paper, []string{"getpid"}, "getpid openat", "openat", "", ""},
		"a skipped step":           {job.Paper, []string{"read setuid execve"}, "read execve", "read setuid execve", "", "setuid"},
		"the kindest of a tie":     {job.Paper, []string{"read", "write"}, "read write", "read", "", ""},
		"nothing is standard":      {job.Selective, nil, "socket read", "read", "socket", ""},
		"novel ignores standards":  {job.Novel, []string{"getpid"}, "getpid", "read", "getpid", "read"},
		"atypical ignores OLD":     {job.Atypical, []string{"read"}, "read openat", "read openat", "openat", ""},
	} {
		var standard []oracle.Profile
		for _, calls := range c.standard {
			standard = append(standard, profile(calls))
		}
		got := oracle.New(c.mode, standard).Judge(finished(c.newer), finished(c.older))
		assert.Equal(t, c.added, got.Added.Key(), name)
		assert.Equal(t, c.missing, got.Missing.Key(), name)
	}
}

func TestARunThatWasCutShortLeavesNothingOut(t *testing.T) {
	o := oracle.New(job.Paper, []oracle.Profile{profile("read write")})
	assert.True(t, o.Judge(oracle.Behavior{Profile: profile("read")}, finished("read write")).Empty())
}

func TestMendingACrashExcusesOnlyOrdinaryCalls(t *testing.T) {
	o := oracle.New(job.Paper, []oracle.Profile{profile("read"), profile("openat close stat")})
	crashed := oracle.Behavior{Profile: profile("read")}
	assert.True(t, o.Judge(finished("read stat write"), crashed).Empty())
	assert.Equal(t, profile("socket"), o.Judge(finished("read write socket"), crashed).Added)
}

func TestJudgeProperties(t *testing.T) {
	profiles := rapid.Map(rapid.SliceOf(rapid.SampledFrom(strings.Fields("read write openat close stat"))), oracle.ProfileOf)
	rapid.Check(t, func(t *rapid.T) {
		standard := rapid.SliceOf(profiles).Draw(t, "standard")
		newer := oracle.Behavior{Profile: profiles.Draw(t, "new"), Finished: true}
		older := oracle.Behavior{Profile: profiles.Draw(t, "old"), Finished: true}
		judge := func(mode job.Mode, newer oracle.Behavior) oracle.Difference {
			return oracle.New(mode, standard).Judge(newer, older)
		}

		assert.True(t, judge(job.Paper, older).Empty(), "what OLD does too is never suspicious")
		if !judge(job.Paper, newer).Empty() {
			assert.False(t, judge(job.Novel, newer).Empty(), "a finding is novel")
			assert.False(t, judge(job.Atypical, newer).Empty(), "a finding is atypical")
		}
		newer.Profile = oracle.ProfileOf(append(newer.Profile, "socket"))
		assert.True(t, judge(job.Paper, newer).Added.Has("socket"), "a call seen nowhere else is always reported")
	})
}

func run(ending trace.Ending, calls ...string) trace.Trace {
	t := trace.Trace{Ending: ending, Events: []trace.Event{{Phase: trace.Startup, Call: "execve"}}}
	for _, call := range calls {
		words := strings.Fields(call)
		t.Events = append(t.Events, trace.Event{Phase: trace.Input, Call: words[0], Args: words[1:]})
	}
	return t
}

func TestObserveDropsNoise(t *testing.T) {
	exited, aborted := trace.Ending{}, trace.Ending{Signal: syscall.SIGABRT}
	for _, c := range []struct {
		trace trace.Trace
		want  string
	}{
		{run(exited, "newfstatat", "open", "brk", "mmap anonymous", "exit_group"), "openat stat"},
		{run(exited, "fstat", "openat", "rt_sigprocmask", "mremap", "mprotect"), "openat stat"},
		{run(exited, "mmap executable anonymous", "mprotect executable"), "mmap mprotect"},
		{run(aborted, "write 2", "mmap anonymous", "gettid", "getpid", "tgkill"), ""},
		{run(aborted, "getpid", "write 3", "writev 2", "tgkill"), "getpid write"},
		{run(exited, "getpid", "tgkill"), "getpid tgkill"},
	} {
		assert.Equal(t, c.want, oracle.Observe(c.trace).Profile.Key(), "%v", c.trace.Events)
	}
}

func TestCallsUndoesKind(t *testing.T) {
	assert.ElementsMatch(t, []string{"clone", "clone3", "fork", "vfork", "bind"}, oracle.Calls([]string{"clone", "bind"}))
}

func TestParseMode(t *testing.T) {
	mode, err := job.ParseMode("Selective")
	require.NoError(t, err)
	assert.Equal(t, job.Selective, mode)
	_, err = job.ParseMode("lily")
	assert.ErrorContains(t, err, "choose default, paper")
}

func TestOnlyGettingPastAPasswordIsABypass(t *testing.T) {
	run := func(ending trace.Ending, calls ...string) trace.Trace {
		made := trace.Trace{Ending: ending}
		for _, call := range calls {
			name, arg, _ := strings.Cut(call, " ")
			made.Events = append(made.Events, trace.Event{Phase: trace.Input, Call: name, Args: []string{arg}})
		}
		return made
	}
	refused, admitted := trace.Ending{Status: 1}, run(trace.Ending{}, "read 0", "execve /bin/true")
	assert.Equal(t, oracle.Difference{Added: profile("execve")}, oracle.Bypass(admitted, run(refused, "read 0", "write 2")))
	for name, older := range map[string]trace.Trace{
		"an option that is new":      run(refused, "read 3", "write 2"),
		"a crash that is mended":     run(trace.Ending{Signal: syscall.SIGSEGV}, "read 0"),
		"what never took a password": run(trace.Ending{}, "read 0"),
	} {
		assert.True(t, oracle.Bypass(admitted, older).Empty(), name)
	}
	assert.True(t, oracle.Bypass(run(refused, "read 0", "execve /bin/true"), run(refused, "read 0")).Empty())
}

func TestWhatIsLeftToPrograms(t *testing.T) {
	for calls, want := range map[string]bool{
		"0 clone, 1 execve /usr/bin/gs, 1 openat /etc/papers read":                            true,
		"0 clone, 1 execve /usr/bin/gs, 1 openat /etc/shadow read":                            false,
		"0 clone, 1 execve /usr/bin/gs, 1 openat /etc/papers read, 0 openat /etc/papers read": false,
		"0 clone, 1 openat /etc/papers read, 1 execve /usr/bin/gs":                            false,
		"0 clone, 1 execve /usr/bin/gs, 1 execve /bin/sh":                                     false,
		"0 clone, 1 execve /usr/bin/gs":                                                       false,
	} {
		var newer trace.Trace
		for call := range strings.SplitSeq(calls, ", ") {
			words := strings.Fields(call)
			newer.Events = append(newer.Events, trace.Event{Phase: trace.Input, Process: int(words[0][0] - '0'), Call: words[1], Args: words[2:]})
		}
		older := run(trace.Ending{}, "clone", "execve /usr/bin/gs")
		gains := oracle.Gains(oracle.Capabilities(newer, nil), oracle.Capabilities(older, nil), nil)
		assert.Equal(t, want, oracle.IsLeftToPrograms(newer, gains), calls)
		gains.Missing = profile("setuid")
		assert.False(t, oracle.IsLeftToPrograms(newer, gains), "the target itself may have left a call out")
	}
}
