package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/render"
)

func newMigrations() *cobra.Command {
	command := &cobra.Command{
		Use:     "migrations",
		Short:   "Say how much of what has shipped was run, screened or unexamined",
		Example: `  lilygate migrations --config /etc/lilygate/lilygate.toml --since 30d`,
		Args:    operands,
	}
	since := command.Flags().String("since", "", "count from this `TIME`: 30d or 12h ago, or a date such as 2030-01-31")
	until := command.Flags().String("until", "", "count up to this `TIME`; a date is included")
	limit := command.Flags().Int("limit", 50, "list the latest `N` migrations")
	return local(command, func(_ context.Context, where *place, printer render.Printer, _ []string) error {
		period, err := gate.ParsePeriod(*since, *until, time.Now())
		if err != nil {
			return err
		}
		_, state, err := where.read()
		if err != nil {
			return err
		}
		account, err := state.Store.Migrations(period, *limit)
		if err != nil {
			return err
		}
		return printMigrations(printer, account)
	})
}

func printMigrations(printer render.Printer, a gate.Account) error {
	if err := printer.Result(a, a.Sentence()); err != nil || printer.Format == render.JSON || len(a.Migrations) == 0 {
		return err
	}
	rows := make([][]string, len(a.Migrations))
	for i, m := range a.Migrations {
		rows[i] = []string{m.At.Format(review.Minute), m.Source, m.Version, m.Route, string(m.Examination), m.Reason(), m.Report}
	}
	err := printer.Table(nil, "\nSEEN\tSOURCE\tVERSION\tROUTE\tEXAMINATION\tGROUND\tREPORT", rows)
	if more := a.Total - len(rows); more > 0 {
		remark(printer, "%s not listed; raise --limit.", report.Counted(more, "more migration"))
	}
	return err
}
