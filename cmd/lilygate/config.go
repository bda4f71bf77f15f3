package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func newConfig() *cobra.Command {
	check := &cobra.Command{
		Use:   "check",
		Short: "Check the configuration, its recipes and the files that it names",
		Long:  "Check a configuration without using the network. The exit status is 2 if it is bad.",
		Args:  operands,
	}
	path := addConfigFlag(check)
	check.RunE = action(func(ctx context.Context, _ []string) error {
		setup, err := loadVerified(ctx, *path)
		if err != nil {
			return usage(err)
		}
		_, err = fmt.Printf("%s is good; %s.\n", *path, setup.Summary())
		return err
	})
	return group("config", "Work with the configuration", check)
}
