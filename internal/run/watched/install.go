package watched

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/trace"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/tracee"
)

// maxScriptCalls is how many distinct calls of maintainer scripts are kept.
const maxScriptCalls = 100_000

// Installation is a command that has dpkg run maintainer scripts.
type Installation struct {
	Command sandbox.Command
	// Packages names those whose scripts are of interest.
	Packages []string
}

type installed struct {
	Status unix.WaitStatus
	Events []trace.Event
}

// Watch runs the command. It returns the calls by which the scripts, and all that they start, act on the system.
func (i Installation) Watch(ctx context.Context, host *sandbox.Host, spec sandbox.Spec) ([]trace.Event, error) {
	result, err := installAgent.Call(ctx, host, spec, i)
	return result.Events, cmp.Or(err, sandbox.Failure(result.Status))
}

var scriptCalls = slices.Concat(tracee.TakesPath,
	strings.Fields("connect bind sendto link linkat symlink symlinkat setxattr fsetxattr"))

var installAgent = sandbox.NewFunc("install", func(in *sandbox.Inside, i Installation) (result installed, err error) {
	w := &scriptWatch{packages: i.Packages, seen: map[string]bool{}}
	err = in.EnterLogged(func(_ *sandbox.Jail, stdio [3]uintptr) (err error) {
		result.Status, err = runWatched(in, i.Command, stdio, scriptCalls, w)
		return err
	})
	return installed{Status: result.Status, Events: w.events}, err
})

// scriptWatch knows of a process only whether it works for a script of interest.
type scriptWatch struct {
	packages []string
	seen     map[string]bool
	events   []trace.Event
}

func (w *scriptWatch) exec(pid int, inScript bool) bool {
	if inScript {
		// The kernel puts a script's interpreter before it, and names the process for the script.
		args, name := tracee.Proc(pid).Words("cmdline"), strings.TrimSpace(string(tracee.Proc(pid).Read("comm")))
		args = args[max(0, slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(path.Base(arg), name) })):]
		w.add(trace.Event{Call: "execve", Args: args[:min(len(args), tracee.MaxArguments)]})
	}
	return inScript || slices.ContainsFunc(tracee.Proc(pid).Words("environ"), func(variable string) bool {
		name, set := strings.CutPrefix(variable, "DPKG_MAINTSCRIPT_PACKAGE=")
		return set && slices.Contains(w.packages, name)
	})
}

func (w *scriptWatch) call(t tracee.Thread, inScript bool, info tracee.Call) func(int64) {
	if !inScript {
		return nil
	}
	e := trace.Event{Call: info.Name(), Args: t.Describe(info.Name(), info.Args)}
	e.Dir = t.Directory(e, info.Args)
	w.add(e)
	return nil
}

func (w *scriptWatch) add(e trace.Event) {
	for i, arg := range e.Args {
		e.Args[i] = strings.Clone(arg[:min(len(arg), tracee.MaxString)])
	}
	if key := fmt.Sprint(e); !w.seen[key] {
		w.seen[key], w.events = true, append(w.events, e)
	}
}

func (w *scriptWatch) Err() error {
	if len(w.events) > maxScriptCalls {
		return fmt.Errorf("the maintainer scripts make more than %d distinct calls", maxScriptCalls)
	}
	return nil
}
