package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"lilygate/internal/model/report"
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
	command := &cobra.Command{Use: "queue", Short: "List the jobs that wait or run, in the order in which they will run", Args: operands}
	limit := command.Flags().Int("limit", 50, "list the first `N` jobs")
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, _ []string) error {
		jobs, err := daemon.Queue(ctx, *limit)
		if err != nil {
			return err
		}
		status, err := daemon.Status(ctx)
		if err := errors.Join(err, printer.Jobs(jobs, "The queue is empty.")); err != nil {
			return err
		}
		more := -len(jobs)
		for _, count := range status.Pending {
			more += count
		}
		if len(jobs) == *limit && more > 0 {
			remark(printer, "%s not listed; raise --limit.", report.Counted(more, "more job"))
		}
		if status.Paused != nil {
			remark(printer, "%s paused the queue; lilygate resume lets jobs start.", report.OneLine(status.Paused.By))
		}
		return nil
	})
}

// remark adds a line to text, and keeps it out of JSON.
func remark(printer render.Printer, format string, args ...any) {
	if printer.Format == render.JSON {
		printer.Out = os.Stderr
	}
	fmt.Fprintf(printer.Out, format+"\n", args...)
}

// selecting makes command one that changes the jobs which its operand and flags pick.
func selecting(command *cobra.Command, ask func(control.Client, context.Context, control.Selection) ([]overview.Job, error)) *cobra.Command {
	var which control.Selection
	flags := command.Flags()
	flags.StringVar((*string)(&which.Priority), "priority", "", "take only jobs of this `PRIORITY`, such as backlog")
	flags.StringVar((*string)(&which.State), "state", "", "take only jobs in this `STATE`: waiting, running, done or cancelled")
	flags.StringVar((*string)(&which.Depth), "depth", "", "take only jobs of this `DEPTH`: screen or full")
	flags.StringVar((*string)(&which.Verdict), "verdict", "", "take only jobs whose report has this `VERDICT`")
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, args []string) error {
		const maxListed = 50
		which.Name = args[0]
		jobs, err := ask(daemon, ctx, which)
		if err != nil {
			return err
		}
		if len(jobs) <= maxListed || printer.Format == render.JSON {
			return printer.Jobs(jobs, "")
		}
		defer remark(printer, "And %s.", report.Counted(len(jobs)-maxListed, "more job"))
		return printer.Jobs(jobs[:maxListed], "")
	})
}

func newCancel() *cobra.Command {
	return selecting(&cobra.Command{
		Use:     "cancel JOB|SOURCE|GLOB",
		Short:   "Take jobs out of the queue",
		Long:    "Stop jobs if they run, and take them out of the queue. They get no report, and no poll queues them again.",
		Example: `  lilygate cancel '*' --priority backlog --depth full`,
		Args:    operands,
	}, control.Client.Cancel)
}

func newRetry() *cobra.Command {
	return selecting(&cobra.Command{
		Use:   "retry JOB|REPORT|SOURCE|GLOB",
		Short: "Run jobs again",
		Long: `Make a job due now and urgent, whether it is postponed, cancelled or done. A source's
name means its latest screen and campaign. A glob means the jobs of each matching
release at the gate, which keep their priorities.`,
		Example: `  lilygate retry 'rust-*' --verdict inconclusive`,
		Args:    operands,
	}, control.Client.Retry)
}

func newPause() *cobra.Command {
	return pausing(true, &cobra.Command{
		Use: "pause", Short: "Start no job until the queue is resumed", Args: operands,
		Long: `Start no job until lilygate resume, even after a restart. Running jobs finish.
Uploads are still held and queued, and the time does not count towards max_wait.`,
	})
}

func newResume() *cobra.Command {
	return pausing(false, &cobra.Command{Use: "resume", Short: "Let the jobs of a paused queue start", Args: operands})
}

func pausing(paused bool, command *cobra.Command) *cobra.Command {
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, _ []string) error {
		status, err := daemon.Pause(ctx, paused)
		if err != nil {
			return err
		}
		return printer.Result(status, status.Summary)
	})
}
