package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"lilygate/internal/check"
	"lilygate/internal/model/report"
	"lilygate/internal/show/render"
)

func newReproduce() *cobra.Command {
	var number, note int
	command := &cobra.Command{
		Use:   "reproduce ID",
		Short: "Replay a report's finding, or a note's input, on both versions",
		Long: `Run a finding's input on the old and the new build, in the sandbox, and show the
system calls of each. The exit status is 1 if they differ as reported, and 0 if not.
If the report has no finding, replay its first note that has an input, such as a crash.`,
		Args: operands,
	}
	command.Flags().IntVar(&number, "finding", 1, "replay finding `N` of the report")
	command.Flags().IntVar(&note, "note", 0, "replay the input of note `N` instead")
	command.MarkFlagsMutuallyExclusive("finding", "note")
	return local(command, func(ctx context.Context, where *place, printer render.Printer, args []string) error {
		c, found, err := where.findReport(args[0])
		if err != nil {
			return err
		}
		r := *found.Report
		if len(r.Findings) == 0 && note == 0 && !command.Flags().Changed("finding") {
			note = 1 + slices.IndexFunc(r.Notes, report.Note.Replayable)
		}
		finding, claim, err := replayed(r, number, note)
		if err != nil {
			return usage(err)
		}
		bench, err := openBench(ctx, c)
		if err != nil {
			return err
		}
		defer func() { warn(bench.Close()) }()

		var replay report.Replay
		if err := withProgress(func(watcher check.Watcher) (err error) {
			replay, err = bench.Reproduce(ctx, r, finding, watcher)
			return err
		}); err != nil {
			return err
		}
		if err := printer.Replay(r, claim, finding, replay); err != nil || !replay.Recurs {
			return err
		}
		return exitWith(report.Suspicious.ExitStatus())
	})
}

// replayed returns a note if one is asked for, and otherwise a finding, with what the report says of it.
func replayed(r report.Report, number, note int) (_ report.Finding, claim string, _ error) {
	switch {
	case note == 0 && (number < 1 || number > len(r.Findings)):
		return report.Finding{}, "", fmt.Errorf("report %s has no finding %d: it is %s, with %d findings", r.ID, number, r.Verdict, len(r.Findings))
	case note == 0:
		return r.Findings[number-1], r.Sentence(r.Findings[number-1]), nil
	case note < 1 || note > len(r.Notes) || !r.Notes[note-1].Replayable():
		return report.Finding{}, "", fmt.Errorf("report %s has no note %d with an input; lilygate report show gives the command for each that has one", r.ID, note)
	default:
		return r.Notes[note-1].AsFinding(), r.Notes[note-1].Text, nil
	}
}
