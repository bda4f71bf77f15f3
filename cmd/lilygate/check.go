package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lilygate/internal/model/report"
	"lilygate/internal/show/render"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
	"lilygate/internal/state/upkeep"
)

func describeHealth(h upkeep.Health) string {
	return fmt.Sprintf("%s, %s, %s of %s, and %s", report.Counted(h.Reports, "report"), report.Counted(h.Jobs, "job"),
		report.Counted(h.Corpora, "corpus"), report.Counted(h.Inputs, "input"), report.Counted(h.Files, "file"))
}

func newCheck() *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "Verify the database and the files that it names",
		Long:  "Read all that is stored. The daemon may be running. The exit status is 0 if everything is intact, and 3 if not.",
		Args:  operands,
	}
	return local(command, func(ctx context.Context, where *place, printer render.Printer, _ []string) error {
		c, state, err := where.read()
		if errors.Is(err, statedir.ErrNoState) {
			return printer.Result(upkeep.Health{Census: store.Census{Problems: []string{}}}, "Nothing is stored in "+c.StateDir+" yet.")
		} else if err != nil {
			return err
		}
		health, err := upkeep.Check(ctx, state)
		if err != nil {
			return err
		}
		if len(health.Problems) == 0 {
			return printer.Result(health, "All is whole: "+describeHealth(health)+".")
		}
		return errors.Join(printer.Result(health, health.Problems...), errors.New("the state is damaged; restore a backup"))
	})
}
