package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"lilygate/internal/check"
	"lilygate/internal/model/report"
	"lilygate/internal/show/render"
)

func newReproduce() *cobra.Command {
	var number int
	command := &cobra.Command{
		Use:   "reproduce ID",
		Short: "Replay a report's finding on both versions",
		Long: `Run a finding's input on the old and the new build, in the sandbox, and show the
system calls of each. The exit status is 1 if they differ as reported, and 0 if not.`,
		Args: operands,
	}
	command.Flags().IntVar(&number, "finding", 1, "replay finding `N` of the report")
	return local(command, func(ctx context.Context, where *place, printer render.Printer, args []string) error {
		c, found, err := where.findReport(args[0])
		if err != nil {
			return err
		}
		r := *found.Report
		if number < 1 || number > len(r.Findings) {
			return usage(fmt.Errorf("report %s has no finding %d: it is %s, with %d findings", r.ID, number, r.Verdict, len(r.Findings)))
		}
		bench, err := openBench(ctx, c)
		if err != nil {
			return err
		}
		defer func() { warn(bench.Close()) }()

		finding := r.Findings[number-1]
		var replay report.Replay
		if err := withProgress(func(watcher check.Watcher) (err error) {
			replay, err = bench.Reproduce(ctx, r, finding, watcher)
			return err
		}); err != nil {
			return err
		}
		if err := printer.Replay(r, finding, replay); err != nil || !replay.Recurs {
			return err
		}
		return exitWith(report.Suspicious.ExitStatus())
	})
}
