package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"lilygate/internal/model/report"
	"lilygate/internal/service/plan"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/render"
)

func newPlan() *cobra.Command {
	command := &cobra.Command{
		Use:   "plan",
		Short: "Say what a configuration would queue, hold and cost",
		Long: `Poll each watch on an archive as the daemon would, on a copy of the database, and
change nothing. Costs come from this installation's own jobs where it has some.
Watches on upstream's tarballs and branches are left out.`,
		Example: `  lilygate plan --config /etc/lilygate/lilygate.toml.new`,
		Args:    operands,
	}
	path, format := addConfigFlag(command), addFormat(command, render.Text, render.JSON)
	limit := command.Flags().Int("limit", 20, "list the `N` costliest candidates; JSON has them all")
	command.RunE = action(func(ctx context.Context, _ []string) error {
		setup, err := watch.Load(*path)
		if err != nil {
			return usage(err)
		}
		p, err := plan.Make(ctx, setup)
		if err != nil {
			return err
		}
		if len(p.Unknown) > 0 {
			warn(errors.New(watch.WarnOfUnknown(p.Unknown)))
		}
		return printPlan(format.printer(), p, max(0, *limit))
	})
	return command
}

func printPlan(printer render.Printer, p plan.Plan, limit int) error {
	var depths []string
	for _, depth := range plan.Depths() {
		if count := p.ByDepth[depth]; count > 0 {
			depths = append(depths, fmt.Sprintf("%s %s", report.Count(count), depth))
		}
	}
	cost := func(count int, what string, hours float64) string {
		return fmt.Sprintf("%s would take %.1f core-hours, which is %.1f hours on %s.",
			report.Counted(count, what), hours, hours/float64(p.Cores), report.Counted(p.Cores, "core"))
	}
	err := printer.Result(p,
		fmt.Sprintf("%s would be at the gate, and %s held.", report.Counted(p.Candidates, "release"), report.Count(p.Held)),
		cost(p.Screens, "screen", p.ScreenCoreHours), cost(p.Campaigns, "campaign", p.CoreHours-p.ScreenCoreHours))
	if err != nil || printer.Format == render.JSON || p.Candidates == 0 {
		return err
	}
	remark(printer, "By depth: %s.", strings.Join(depths, ", "))
	var rows [][]string
	for _, c := range p.Packages[:min(limit, len(p.Packages))] {
		ruling := "passes"
		if c.Held {
			ruling = "held"
		}
		rows = append(rows, []string{
			c.Source, cmp.Or(c.OldVersion, "(none)") + " -> " + c.NewVersion, fmt.Sprintf("%s (%s)", ruling, c.Ground),
			fmt.Sprintf("%.2f", c.CoreHours), string(c.Basis), strings.TrimSuffix(string(c.Depth)+": "+c.Limit, ": "),
		})
	}
	err = printer.Table(nil, "\nSOURCE\tVERSIONS\tGATE\tCORE-HOURS\tBASIS\tDEPTH", rows)
	if more := len(p.Packages) - len(rows); more > 0 {
		remark(printer, "%s not listed; raise --limit.", report.Counted(more, "more release"))
	}
	return err
}
