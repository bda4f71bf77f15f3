package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/page"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

func newReport() *cobra.Command {
	return group("report", "Read and decide stored reports", append(newDecisions(), newReportList(), newReportShow())...)
}

func newReportList() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the reports, oldest first", Args: operands}
	var query review.Query
	flags := command.Flags()
	flags.StringVar((*string)(&query.Status), "status", "", fmt.Sprintf("list only those with this `STATUS`, one of %v", review.Statuses()))
	flags.StringVar((*string)(&query.Verdict), "verdict", "", fmt.Sprintf("list only those with this `VERDICT`, one of %v", report.Verdicts()))
	flags.StringVar(&query.Search, "search", "", "list only those that have all of these `WORDS`, as the queue's page does")
	flags.IntVar(&query.Limit, "limit", 0, "list only the latest `N`; for open ones, the N most serious")
	return local(command, func(_ context.Context, where *place, printer render.Printer, _ []string) error {
		_, state, err := where.read()
		if errors.Is(err, statedir.ErrNoState) {
			// It is no failure, but an admin who left out --config must not take it for an empty queue.
			warn(errors.Unwrap(err))
			return printer.List(func(func(review.Record, error) bool) {})
		} else if err != nil {
			return err
		}
		if query == (review.Query{}) {
			return printer.List(state.Store.Reports())
		}
		reports, err := state.Store.Matching(query)
		if err != nil {
			return err
		}
		return printer.List(reports)
	})
}

func newReportShow() *cobra.Command {
	var where place
	command := &cobra.Command{
		Use:   "show ID",
		Short: "Show one report, named by its id or a prefix of it",
		Long: `The format html is the review page, as one file that needs no server. bts is a
message for Debian's bug tracker. That is public, so send a finding there only
once the security team has agreed.`,
		Args: operands,
	}
	where.addFlags(command)
	format := addFormat(command, render.ReportFormats()...)
	command.RunE = action(func(_ context.Context, args []string) error {
		_, r, err := where.findReport(args[0])
		if err != nil {
			return err
		}
		printer := format.reportPrinter(&where, r.Blobs)
		if format.Format == render.HTML {
			return page.Write(printer.Out, page.Frame{Standalone: true}, r)
		}
		return printer.Report(r.Record())
	})
	return command
}

func (p *place) findReport(id string) (*config.Config, page.Report, error) {
	c, state, err := p.read()
	if err != nil {
		return nil, page.Report{}, err
	}
	r, dossier, err := state.Store.Report(id)
	if errors.Is(err, store.ErrNotFound) {
		err = usage(err)
	}
	return c, page.Report{Report: &r, Dossier: dossier, Blobs: state.Blobs, StateFlags: p.args()}, err
}
