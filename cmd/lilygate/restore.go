package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"lilygate/internal/state/upkeep"
)

func newRestore() *cobra.Command {
	var where place
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill a state directory from a backup",
		Long:  "Verify the backup in FILE, or with - on standard input, and restore it. Stop the daemon, and move its database away, first.",
		Args:  operands,
	}
	where.addFlags(command)
	command.RunE = action(func(ctx context.Context, args []string) error {
		c, err := where.load()
		if err != nil {
			return err
		}
		backup := os.Stdin
		if args[0] != "-" {
			if backup, err = os.Open(args[0]); err != nil {
				return usage(err)
			}
			defer backup.Close()
		}
		health, err := upkeep.Restore(ctx, c.StateDir, backup)
		if err == nil {
			_, err = fmt.Printf("Restored %s.\n", describeHealth(health))
		}
		return err
	})
	return command
}
