package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"lilygate/internal/render"
	"lilygate/internal/store"
	"lilygate/internal/upkeep"
	"lilygate/internal/vet"
)

func describeHealth(h upkeep.Health) string {
	return fmt.Sprintf("%d reports, %d jobs, %d corpora of %d inputs, and %d files", h.Reports, h.Jobs, h.Corpora, h.Inputs, h.Files)
}

func newCheck() *cobra.Command {
	var where place
	command := &cobra.Command{
		Use:   "check",
		Short: "Verify the database and the files that it names",
		Long:  "Read all that is stored. The daemon may be running. The exit status is 0 if all is whole, and 3 if not.",
		Args:  cobra.NoArgs,
	}
	where.addFlags(command)
	format := addFormat(command, render.Text, render.JSON)
	command.RunE = action(func(ctx context.Context, _ []string) error {
		c, state, err := where.read()
		if errors.Is(err, vet.ErrNoState) {
			return format.printer().Result(upkeep.Health{Census: store.Census{Problems: []string{}}}, "Nothing is stored in "+c.StateDir+" yet.")
		} else if err != nil {
			return err
		}
		health, err := upkeep.Check(ctx, state)
		if err != nil {
			return err
		}
		if len(health.Problems) == 0 {
			return format.printer().Result(health, "All is whole: "+describeHealth(health)+".")
		}
		return errors.Join(format.printer().Result(health, health.Problems...), errors.New("the state is damaged; restore a backup"))
	})
	return command
}

func newBackup() *cobra.Command {
	var where place
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database and its files into one tar file",
		Long:  "Write a backup to FILE, or with - to standard output. The daemon may be running. A backup holds undisclosed findings.",
		Args:  cobra.ExactArgs(1),
	}
	where.addFlags(command)
	command.RunE = action(func(ctx context.Context, args []string) error {
		_, state, err := where.read()
		if err != nil {
			return err
		}
		if args[0] == "-" {
			return upkeep.Backup(ctx, state, os.Stdout)
		}
		return writeWhole(args[0], func(w io.Writer) error { return upkeep.Backup(ctx, state, w) })
	})
	return command
}

// writeWhole replaces a file only once all of the new one is on disk.
func writeWhole(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".lilygate-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func newRestore() *cobra.Command {
	var where place
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill a state directory from a backup",
		Long:  "Verify the backup in FILE, or with - on standard input, and restore it. Stop the daemon, and move its database away, first.",
		Args:  cobra.ExactArgs(1),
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

func newGC() *cobra.Command {
	var where place
	command := &cobra.Command{
		Use:   "gc",
		Short: "Remove what has passed the retention limits",
		Long:  "Collect garbage now, as the daemon does every six hours. The evidence of an open report is never removed.",
		Args:  cobra.NoArgs,
	}
	where.addFlags(command)
	format := addFormat(command, render.Text, render.JSON)
	command.RunE = action(func(ctx context.Context, _ []string) error {
		c, state, err := where.read()
		if err != nil {
			return err
		}
		if err := vet.Prepare(c.StateDir); err != nil {
			return err
		}
		collected, err := upkeep.Collect(ctx, state, c.Retention, time.Now())
		return errors.Join(err, format.printer().Result(collected, collected.String()))
	})
	return command
}
