package main

import (
	"context"

	"github.com/spf13/cobra"

	"lilygate/internal/service/control"
	"lilygate/internal/show/overview"
	"lilygate/internal/show/render"
)

// jobCommand makes command one that the daemon answers with jobs.
func jobCommand(command *cobra.Command, none string, ask func(context.Context, control.Client, []string) ([]overview.Job, error)) *cobra.Command {
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, args []string) error {
		jobs, err := ask(ctx, daemon, args)
		if err != nil {
			return err
		}
		return printer.Jobs(jobs, none)
	})
}

func newQueue() *cobra.Command {
	command := &cobra.Command{Use: "queue", Short: "List the jobs that wait or run, in the order of their turn", Args: operands}
	limit := command.Flags().Int("limit", 50, "list the first `N` jobs")
	return jobCommand(command, "The queue is empty.", func(ctx context.Context, daemon control.Client, _ []string) ([]overview.Job, error) {
		return daemon.Queue(ctx, *limit)
	})
}

func newCancel() *cobra.Command {
	command := &cobra.Command{
		Use:   "cancel JOB|SOURCE",
		Short: "Take a job, or all jobs of a source, out of the queue",
		Long:  "Stop a job if it runs, and take it out of the queue. It gets no report, and no poll queues it again.",
		Args:  operands,
	}
	return jobCommand(command, "", func(ctx context.Context, daemon control.Client, args []string) ([]overview.Job, error) {
		return daemon.Cancel(ctx, args[0])
	})
}

func newRetry() *cobra.Command {
	command := &cobra.Command{
		Use:   "retry JOB|REPORT|SOURCE",
		Short: "Run a job again, ahead of the others",
		Long:  "Make a job due now, whether it is paused, cancelled or done. A source's name means its latest job.",
		Args:  operands,
	}
	return jobCommand(command, "", func(ctx context.Context, daemon control.Client, args []string) ([]overview.Job, error) {
		return daemon.Retry(ctx, args[0])
	})
}
