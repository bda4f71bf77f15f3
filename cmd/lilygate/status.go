package main

import (
	"context"

	"github.com/spf13/cobra"

	"lilygate/internal/service/control"
	"lilygate/internal/show/render"
)

func newStatus() *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "Show what the running daemon is doing", Args: operands}
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, _ []string) error {
		status, err := daemon.Status(ctx)
		if err != nil {
			return err
		}
		return printer.Status(status)
	})
}
