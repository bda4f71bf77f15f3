package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"lilygate/internal/show/render"
	"lilygate/internal/state/cache"
	"lilygate/internal/state/upkeep"
)

func newGC() *cobra.Command {
	command := &cobra.Command{
		Use:   "gc",
		Short: "Remove what has passed the retention limits",
		Long:  "Collect garbage now, as the daemon does every six hours. The evidence of an open report is never removed.",
		Args:  operands,
	}
	days := command.Flags().Uint16("days", 0, "keep evidence, corpora and cached builds for `N` days, whatever the configuration says")
	return local(command, func(ctx context.Context, where *place, printer render.Printer, _ []string) error {
		c, state, err := where.read()
		if err != nil {
			return err
		}
		if err := cache.Prepare(c.StateDir); err != nil {
			return err
		}
		if span := time.Duration(*days) * 24 * time.Hour; command.Flags().Changed("days") {
			c.Retention.Evidence, c.Retention.Corpora, c.Retention.Cache = span, span, span
		}
		collected, err := upkeep.Collect(ctx, state, c.Retention, time.Now())
		return errors.Join(err, printer.Result(collected, collected.String()))
	})
}
