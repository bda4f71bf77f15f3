package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"lilygate/internal/model/report"
	"lilygate/internal/service/doctor"
	"lilygate/internal/show/render"
)

func newDoctor() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say what this host lacks, and how to fix it",
		Long:  "Check what lilygate needs of this host. The exit status is 3 if anything is lacking.",
		Args:  operands,
	}
	return local(command, func(ctx context.Context, where *place, printer render.Printer, _ []string) error {
		c, err := where.load()
		if err != nil {
			return err
		}
		checks, err := doctor.Examine(ctx, c.StateDir)
		if err != nil {
			return err
		}
		err = printer.Result(checks, describeChecks(checks)...)
		if err == nil && slices.ContainsFunc(checks, func(c doctor.Check) bool { return !c.OK }) {
			return exitWith(statusFailure)
		}
		return err
	})
}

func describeChecks(checks []doctor.Check) (lines []string) {
	for _, check := range checks {
		if detail := fmt.Sprintf("%-9s %s", check.Name, report.OneLine(check.Detail)); check.OK {
			lines = append(lines, "ok       "+detail)
		} else {
			lines = append(lines, "LACKING  "+detail, "         to fix:   "+check.Remedy)
		}
	}
	return lines
}
