package behavior

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/change"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
)

// tracers runs one target on the genuine builds.
type tracers struct {
	rules *oracle.Rules
	// onOld is nil for a baseline.
	onNew, onOld, onControl *ptrace.Tracer
	startNew, startOld      starter
	// startControl starts OLD on NEW's base system, and startSwapped with NEW's dependencies. Each is nil if those are its own.
	startControl, startSwapped starter
}

type starter func() (*ptrace.Tracer, error)

func newTracers(ctx context.Context, k *Task, t *target, rules *oracle.Rules) *tracers {
	starting := func(program ptrace.Program, c change.Change) starter {
		return func() (*ptrace.Tracer, error) { return ptrace.NewTracer(ctx, k.Workshop.Sandbox, program, c) }
	}
	// A system of NEW's, libc and shell included, is the suite's work and not NEW's. It slides under OLD's own files.
	oldOn := func(own, other chroot.Chroot) starter {
		if own.Digest() == other.Digest() {
			return nil
		}
		program, below := t.older, len(k.Old.Env.Layers)
		program.Root = slices.Concat(t.older.Root[:below], other.Layers, t.older.Root[below:])
		return starting(program, change.Change{})
	}
	on := &tracers{rules: rules, startNew: starting(t.newer, k.Change)}
	if k.Old == nil {
		return on
	}
	on.startOld = starting(t.older, change.Change{})
	if k.Plan.AsksOld {
		on.startControl = oldOn(k.Old.Builder.Base, k.New.Builder.Base)
	}
	if k.Job.Through == nil && k.Plan.Aims {
		on.startSwapped = oldOn(k.Old.Env, k.New.Env)
	}
	return on
}

func (on *tracers) start() (err error) {
	if on.onNew, err = on.startNew(); err == nil && on.startOld != nil {
		on.onOld, err = on.startOld()
	}
	return err
}

func (on *tracers) stop() (err error) {
	for _, tracer := range []*ptrace.Tracer{on.onNew, on.onOld, on.onControl} {
		if tracer != nil {
			err = errors.Join(err, tracer.Close())
		}
	}
	return err
}

func (on *tracers) see(onNew *ptrace.Tracer, input []byte, options ptrace.Options) (oracle.Run, error) {
	run, err := onNew.Trace(input, options)
	if err != nil {
		return oracle.Run{}, fmt.Errorf("trace the new version: %w", err)
	}
	return on.rules.See(input, run), nil
}

func (on *tracers) traceOld(input []byte, options ptrace.Options) (trace.Trace, error) {
	run, err := on.onOld.Trace(input, options)
	if err != nil {
		return trace.Trace{}, fmt.Errorf("trace the old version: %w", err)
	}
	return run, nil
}

// replay runs a suspect on NEW again, with backtraces. If the odd calls stay away,
// it tries a fresh sandbox: a payload may have left a mark so as to fire only once.
func (on *tracers) replay(s suspect) (oracle.Run, error) {
	options := ptrace.Options{Timeout: patientLimit, Fresh: true, Stacks: oracle.Calls(s.difference.Added)}
	if s.newer.Ending.TimedOut {
		options.Timeout = s.limit
	}
	run, err := on.see(on.onNew, s.input, options)
	if err != nil || run.Shows(s.difference) {
		return run, err
	}
	fresh, err := on.startNew()
	if err != nil {
		return oracle.Run{}, err
	}
	options.Timeout = max(options.Timeout, traceLimit)
	run, err = on.see(fresh, s.input, options)
	return run, errors.Join(err, fresh.Close())
}

// traceControl runs OLD on NEW's base system. It reports false if that is its
// own, or if OLD does not start there, which excuses nothing.
func (on *tracers) traceControl(input []byte, options ptrace.Options) (control trace.Trace, ran bool, err error) {
	if on.startControl == nil {
		return control, false, nil
	}
	if on.onControl == nil {
		if on.onControl, err = on.startControl(); err != nil {
			return control, false, err
		}
	}
	if control, err = on.onControl.Trace(input, options); err != nil {
		return control, false, fmt.Errorf("replay the old version on the new base system: %w", err)
	}
	return control, slices.ContainsFunc(control.Events, func(e trace.Event) bool { return e.Phase == trace.Input }), nil
}

// comesFromDependency is false if OLD does not run with NEW's dependencies, which excuses nothing.
func (on *tracers) comesFromDependency(s suspect) bool {
	if on.startSwapped == nil {
		return false
	}
	tracer, err := on.startSwapped()
	if err != nil {
		return false
	}
	defer tracer.Close()
	swapped, err := on.see(tracer, s.input, ptrace.Options{Timeout: patientLimit, Fresh: true})
	return err == nil && on.rules.Differ(swapped, s.older).Covers(s.difference)
}
