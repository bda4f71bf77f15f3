package behavior

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/check/scout"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/fuzz"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

// replayTime bounds the tracing of a slow suite.
const replayTime = time.Minute

// suite returns OLD's tests as a target on both sides, with nothing to fuzz.
func suite(ctx context.Context, k *Task) (*target, error) {
	tested, err := k.Old.Builder.Tested(ctx, k.Old.Installation)
	if err != nil {
		return nil, err
	}
	definition, err := scout.Suite(ctx, k.Workshop.Sandbox, slices.Concat(k.Old.Installation.Layers, tested))
	if err != nil {
		return nil, err
	}
	program := func(s *check.Side) (ptrace.Program, error) {
		p, err := s.Builder.Program(ctx, s.Installation, definition)
		p.Root, p.Command.User = append(p.Root, tested...), sandbox.Account(chroot.Builder)
		return p, err
	}
	t := &target{Target: definition}
	if t.older, err = program(k.Old); err == nil {
		t.newer, err = program(k.New)
	}
	return t, err
}

// replaySuite judges each of OLD's tests, as it would a seed.
func (s *session) replaySuite(ctx context.Context, limit time.Duration) (err error) {
	k := s.task
	t, err := suite(ctx, k)
	if err != nil || len(t.Seeds) == 0 {
		return err
	}
	defer k.Watcher.Begin(check.Fuzzing, fmt.Sprintf("replaying the tests of %s on both versions", k.Old.Release.Package))()
	t.until = time.Now().Add(limit)
	j, err := newJudge(ctx, s, t)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.close()) }()
	none := newQueue()
	none.endFuzzing()
	complete, err := j.work(ctx, none, func(bool) {})
	s.record(j, fuzz.Stats{Execs: int64(len(j.profiles))}, nil, complete && len(j.profiles) >= len(t.Seeds))
	if err == nil {
		s.cover(j, nil)
	}
	return err
}
