package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"lilygate/internal/service/cluster"
	"lilygate/internal/service/daemon"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/config"
)

// addConfigFlag is for commands that belong to the service.
func addConfigFlag(command *cobra.Command) *string {
	return command.Flags().String("config", config.DefaultPath, "read the configuration from `FILE`")
}

func newDaemon() *cobra.Command {
	command := &cobra.Command{
		Use:   "daemon",
		Short: "Watch archives, and vet what arrives in them",
		Long: `Poll each watch on its schedule, and vet the releases that it finds. SIGHUP
reloads the configuration, and SIGTERM puts running jobs back in the queue and stops.

With --once, the exit status is 0 whatever the verdicts, and 3 if an archive
could not be read or verified, a job was postponed, the gate files could
not be written, or the broker of [cluster] could not be reached.`,
		Args: operands,
	}
	path := addConfigFlag(command)
	once := command.Flags().Bool("once", false, "poll every watch, run what is due, and exit")
	command.RunE = action(func(ctx context.Context, _ []string) (err error) {
		reload := make(chan os.Signal, 1)
		if !*once {
			signal.Notify(reload, syscall.SIGHUP)
		}
		setup, err := watch.Load(*path)
		if err != nil {
			return usage(err)
		}
		d, err := daemon.Open(ctx, setup, version)
		if errors.Is(err, cluster.ErrSetup) {
			return usage(err)
		} else if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, d.Close()) }()
		if *once {
			return d.Once(ctx)
		}
		return d.Serve(ctx, reload, func() (*watch.Setup, error) { return loadVerified(ctx, *path) })
	})
	return command
}

func loadVerified(ctx context.Context, path string) (*watch.Setup, error) {
	setup, err := watch.Load(path)
	if err != nil {
		return nil, err
	}
	return setup, setup.Verify(ctx)
}
