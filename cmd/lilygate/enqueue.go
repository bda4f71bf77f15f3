package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"lilygate/internal/service/control"
	"lilygate/internal/show/overview"
)

func newEnqueue() *cobra.Command {
	command := &cobra.Command{
		Use:   "enqueue SOURCE[=VERSION|/SUITE] | FILE.changes | --reprepro -- ARGUMENT...",
		Short: "Have the daemon vet an upload now",
		Long: `Queue a watched source without waiting for the next poll. One that is named goes
ahead of other jobs. A .changes file, or the arguments that reprepro gives a Log:
script, announce an upload, which is queued as soon as the archive lists it.`,
		Example: `  lilygate enqueue xz-utils
  lilygate enqueue xz-utils_5.6.1-1_source.changes
  lilygate enqueue --reprepro -- "$@"`,
	}
	reprepro := command.Flags().Bool("reprepro", false, "read the arguments of a reprepro Log: script")
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > 1 && !*reprepro {
			return errors.New("enqueue takes one upload at a time: a source, or a .changes file")
		}
		return nil
	}
	const none = "Nothing is queued yet. If a watch covers the upload, it will be when the archive lists it."
	return jobCommand(command, none, func(ctx context.Context, daemon control.Client, args []string) ([]overview.Job, error) {
		var (
			upload control.Upload
			err    error
		)
		if *reprepro {
			upload, err = control.FromReprepro(args)
		} else {
			upload, err = control.ParseUpload(args[0])
		}
		if err != nil || upload.Source == "" {
			return []overview.Job{}, usage(err)
		}
		return daemon.Enqueue(ctx, upload)
	})
}
