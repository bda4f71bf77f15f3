package main

import (
	"context"

	"github.com/spf13/cobra"

	"lilygate/internal/config"
	"lilygate/internal/control"
	"lilygate/internal/render"
)

// configured makes command one that reads the service's configuration, and prints text or JSON.
func configured(command *cobra.Command, body func(context.Context, *config.Config, render.Printer, []string) error) *cobra.Command {
	path, format := addConfigFlag(command), addFormat(command, render.Text, render.JSON)
	command.RunE = action(func(ctx context.Context, args []string) error {
		c, err := config.Load(*path)
		if err != nil {
			return usage(err)
		}
		return body(ctx, c, format.printer(), args)
	})
	return command
}

// remote makes command one that talks to the running daemon.
func remote(command *cobra.Command, body func(context.Context, control.Client, render.Printer, []string) error) *cobra.Command {
	return configured(command, func(ctx context.Context, c *config.Config, printer render.Printer, args []string) error {
		return body(ctx, control.Client(c.Control.Socket), printer, args)
	})
}

func newStatus() *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "Show what the running daemon is doing", Args: cobra.NoArgs}
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, _ []string) error {
		status, err := daemon.Status(ctx)
		if err != nil {
			return err
		}
		return printer.Status(status)
	})
}
