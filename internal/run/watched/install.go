package watched

import (
	"context"
	"time"

	"golang.org/x/sys/unix"

	"lilygate/internal/run/sandbox"
	"lilygate/internal/run/scriptlog"
)

// Installation is some commands that have dpkg run maintainer scripts, one after the other on the same system.
// To dpkg every script seems to succeed, so that one which fails does not keep the next from running.
type Installation struct {
	Commands []sandbox.Command
	// Packages names those whose scripts are of interest.
	Packages []string
	// Patience is how long one script may run, and dpkg between two.
	Patience time.Duration
	// ConfigPatience is how long a config script may. One that takes longer is killed alone.
	ConfigPatience time.Duration
}

// Watch returns a record for each command.
func (i Installation) Watch(ctx context.Context, host *sandbox.Host, spec sandbox.Spec) ([]scriptlog.Record, error) {
	spec.Files = probeFiles.With(spec.Files)
	return installAgent.Call(ctx, host, spec, i)
}

var installAgent = sandbox.NewFunc("install", func(in *sandbox.Inside, i Installation) (records []scriptlog.Record, err error) {
	err = in.EnterLogged(func(_ *sandbox.Jail, stdio [3]uintptr) error {
		recorder, shells := scriptlog.NewRecorder(i.Packages), probeShells(in, stdio)
		for _, command := range i.Commands {
			w := newScriptWatch(recorder, shells, i)
			status, err := runWatched(in, command, stdio, scriptCalls, w)
			if err != nil && w.Err() == nil {
				return err
			}
			records = append(records, w.finish(status))
			endAll()
		}
		return nil
	})
	return records, err
})

// endAll leaves no process for the next watch to be told of.
func endAll() {
	for sandbox.KillAll() {
		if _, _, err := sandbox.Wait(); err != nil {
			return
		}
	}
}

func failure(status unix.WaitStatus) string {
	if err := sandbox.Failure(status); err != nil {
		return "ends with " + err.Error()
	}
	return ""
}
