package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check/scout"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/fuzz"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

// replayTime bounds the tracing of a slow suite.
const replayTime = time.Minute

// suite returns OLD's tests as a target on both sides, with nothing to fuzz.
func (c *campaign) suite(ctx context.Context) (*target, error) {
	tested, err := c.older.builder.Tested(ctx, c.older.installation)
	if err != nil {
		return nil, err
	}
	definition, err := scout.Suite(ctx, c.workshop.Sandbox, slices.Concat(c.older.installation.Layers, tested))
	if err != nil {
		return nil, err
	}
	program := func(s *side) (ptrace.Program, error) {
		p, err := s.builder.Program(ctx, s.installation, definition)
		p.Root, p.Command.User = append(p.Root, tested...), sandbox.Account(chroot.Builder)
		return p, err
	}
	t := &target{Target: definition}
	if t.older, err = program(c.older); err == nil {
		t.newer, err = program(c.newer)
	}
	return t, err
}

// replaySuite judges each of OLD's tests, as it would a seed.
func (c *campaign) replaySuite(ctx context.Context) (err error) {
	t, err := c.suite(ctx)
	if err != nil || len(t.Seeds) == 0 {
		return err
	}
	defer c.watcher.Begin(Fuzzing, fmt.Sprintf("replaying the tests of %s on both versions", c.older.release.Package))()
	t.until = time.Now().Add(replayTime)
	j, err := c.newJudge(ctx, t)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, j.close()) }()
	none := newQueue()
	none.endFuzzing()
	complete, err := j.work(ctx, none, func(bool) {})
	c.record(j, fuzz.Stats{Execs: int64(len(j.profiles))}, nil, complete && len(j.profiles) >= len(t.Seeds))
	return err
}
