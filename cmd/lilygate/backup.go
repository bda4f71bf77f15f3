package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"lilygate/internal/state/upkeep"
)

func newBackup() *cobra.Command {
	var where place
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the database and its files into one tar file",
		Long:  "Write a backup to FILE, or with - to standard output. The daemon may be running. A backup holds undisclosed findings.",
		Args:  operands,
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
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.CloseAtomicallyReplace()
	}
	return errors.Join(err, file.Cleanup())
}
