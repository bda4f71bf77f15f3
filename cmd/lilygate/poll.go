package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lilygate/internal/service/control"
	"lilygate/internal/service/daemon"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/config"
)

func newPoll() *cobra.Command {
	command := &cobra.Command{
		Use:   "poll",
		Short: "Bring the gate files up to date, before a migration",
		Long: `Poll every watch's suites, and return once the gate files hold each upload
that has no verdict yet. The exit status is 0 if they do, and 3 if a suite could
not be read or a file could not be written. So migrate only on 0.

With no daemon running, it must run as the user that owns the state directory.`,
		Example: `  lilygate poll && reprepro pull`,
		Args:    operands,
	}
	path := addConfigFlag(command)
	command.RunE = action(func(ctx context.Context, _ []string) error {
		c, err := config.Load(*path)
		if err != nil {
			return usage(err)
		}
		err = control.Client(c.Control.Socket).Poll(ctx)
		if errors.Is(err, control.ErrNoDaemon) {
			err = pollAlone(ctx, *path)
		}
		if err != nil {
			return fmt.Errorf("%w\nthe gate files may lack a hold, so do not migrate", err)
		}
		return nil
	})
	return command
}

func pollAlone(ctx context.Context, path string) error {
	setup, err := watch.Load(path)
	if err != nil {
		return err
	}
	return daemon.PollAlone(ctx, setup)
}
