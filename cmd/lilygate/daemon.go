package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"lilygate/internal/daemon"
	"lilygate/internal/recipe"
)

func newDaemon() *cobra.Command {
	var (
		where place
		once  bool
	)
	command := &cobra.Command{Use: "daemon --config FILE", Short: "Watch archives, and vet what arrives in them", Args: cobra.NoArgs}
	command.Flags().StringVar(&where.configPath, "config", "", "read the configuration from `FILE`")
	command.Flags().BoolVar(&once, "once", false, "poll every watch, run what is due, and exit")
	_ = command.MarkFlagRequired("config")
	_ = command.MarkFlagRequired("once")
	command.RunE = action(func(ctx context.Context, _ []string) (err error) {
		c, err := where.load()
		if err != nil {
			return err
		}
		book, err := recipe.Open(c.RecipeDir)
		if err != nil {
			return usage(err)
		}
		bench, err := openBench(ctx, c)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(bench.Close(), err) }()
		return (&daemon.Daemon{Config: c, Book: book, Bench: bench, Log: consoleLog()}).Once(ctx)
	})
	return command
}
