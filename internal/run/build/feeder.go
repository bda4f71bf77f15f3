package build

import (
	"cmp"
	"context"
	"strconv"

	"lilygate/internal/digest"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

const feederPath = "/opt/lilygate-feeder.so"

// command completes the program of a packaged command. One that takes its input
// as a connection or as arguments has a library preloaded, the same in both flavours.
func (b Builder) command(ctx context.Context, on Installation, target recipe.Target, program ptrace.Program) (ptrace.Program, error) {
	if target.Input == "" {
		return program, nil
	}
	key := digest.Key("feeder", forTargets.Digest, string(target.Digest()), on.Top().Key())
	layer, _, err := cached(ctx, b, key, func(layer sandbox.Layer) (digest.Digest, error) {
		spec := sandbox.Spec{Root: on.Layers, Keep: layer, Files: forTargets.With(nil)}
		return b.Workshop.Run(ctx, "compiling the feeder for "+b.Package.String(), spec, chroot.Script("feeder.sh", feederPath))
	})
	command := &program.Command
	program.Root, program.Feed, command.User = append(program.Root, layer), ptrace.Arguments, sandbox.User{}
	command.Env = append(command.Env, "LD_PRELOAD="+feederPath, "LILYGATE_USER="+cmp.Or(target.User, "runner"))
	if target.Setuid {
		command.Env = append(command.Env, "LILYGATE_SETUID=1")
	}
	if target.Input == recipe.Connection {
		program.Feed, command.Env = ptrace.Connection, append(command.Env, "LILYGATE_PORT="+strconv.Itoa(target.Port))
	}
	return program, err
}
