package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"lilygate/internal/config"
	"lilygate/internal/render"
	"lilygate/internal/report"
	"lilygate/internal/store"
	"lilygate/internal/vet"
)

func newReport() *cobra.Command {
	return group("report", "Read stored reports", newReportList(), newReportShow())
}

func newReportList() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the reports, oldest first", Args: cobra.NoArgs}
	return local(command, func(_ context.Context, where *place, printer render.Printer, _ []string) error {
		_, state, err := where.read()
		if errors.Is(err, vet.ErrNoState) {
			return printer.List(func(func(report.Report, error) bool) {})
		} else if err != nil {
			return err
		}
		return printer.List(state.Store.Reports())
	})
}

func newReportShow() *cobra.Command {
	var where place
	command := &cobra.Command{Use: "show ID", Short: "Show one report, named by its id or the start of that", Args: cobra.ExactArgs(1)}
	where.addFlags(command)
	format := addFormat(command, render.Text, render.JSON, render.SARIF)
	command.RunE = action(func(_ context.Context, args []string) error {
		_, state, r, err := where.findReport(args[0])
		if err != nil {
			return err
		}
		return format.reportPrinter(&where, state).Report(r)
	})
	return command
}

func (p *place) findReport(id string) (*config.Config, *vet.State, report.Report, error) {
	c, state, err := p.read()
	if err != nil {
		return nil, nil, report.Report{}, err
	}
	r, err := state.Store.Report(id)
	if errors.Is(err, store.ErrNotFound) {
		err = usage(err)
	}
	return c, state, r, err
}
