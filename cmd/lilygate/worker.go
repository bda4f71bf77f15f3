package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"lilygate/internal/service/cluster"
	"lilygate/internal/service/worker"
	"lilygate/internal/state/config"
)

func newWorker() *cobra.Command {
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run a daemon's campaigns on this machine",
		Long: `Take jobs from the NATS broker that [cluster] names, whenever cores are free.
SIGTERM lets the running campaigns end, for as long as [cluster] drain, and then
gives them back. A second signal ends the worker at once.

The exit status is 2 if the configuration or the credential is wrong, and 3 if
the daemon refuses the worker, as it does one of an incompatible version.`,
		Args: operands,
	}
	path := command.Flags().String("config", config.DefaultWorkerPath, "read the configuration from `FILE`")
	command.RunE = action(func(ctx context.Context, _ []string) error {
		c, err := config.LoadWorker(*path)
		if err != nil {
			return usage(err)
		}
		if err = worker.Run(ctx, c, version); errors.Is(err, cluster.ErrSetup) {
			return usage(err)
		}
		return err
	})
	return command
}
