package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/service/control"
	"lilygate/internal/show/render"
)

func addRoleFlag(command *cobra.Command, order *auth.Order) {
	command.Flags().StringVar((*string)(&order.Role), "role", string(order.Role), "grant the `ROLE` viewer or reviewer")
}

func newLogin() *cobra.Command {
	order := auth.Order{Use: review.Link, Role: review.Reviewer}
	command := &cobra.Command{Use: "login", Short: "Print a one-time link that signs you in to the review pages", Args: operands}
	addRoleFlag(command, &order)
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, _ []string) error {
		grant, err := daemon.Grant(ctx, order)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "This signs %s in as a %s. It works once, within %.0f minutes.\n", report.Printable(grant.Name), grant.Role, auth.LinkLife.Minutes())
		return printer.Result(grant, grant.URL)
	})
}

func newToken() *cobra.Command {
	return group("token", "Manage the tokens of the review pages and their API", newTokenCreate(), newTokenList(), newTokenRevoke())
}

func newTokenCreate() *cobra.Command {
	order := auth.Order{Use: review.Token, Role: review.Viewer}
	command := &cobra.Command{
		Use:     "create NAME",
		Short:   "Print a new token, which cannot be shown again",
		Long:    "Make a token for a person or a program. Its decisions are recorded under NAME.",
		Example: `  curl -H "Authorization: Bearer $(lilygate token create dashboard)" http://127.0.0.1:8420/api/v1/reports`,
		Args:    operands,
	}
	addRoleFlag(command, &order)
	command.Flags().StringVar(&order.Expires, "expires", "365d", "end the token at `TIME`, such as 90d, 2030-01-31 or never")
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, args []string) error {
		order.Name = args[0]
		grant, err := daemon.Grant(ctx, order)
		if err != nil {
			return err
		}
		return printer.Result(grant, grant.Secret)
	})
}

func newTokenList() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the tokens, sessions and links that are still valid", Args: operands}
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, _ []string) error {
		all, err := daemon.Credentials(ctx)
		if err != nil {
			return err
		}
		return printer.Credentials(all)
	})
}

func newTokenRevoke() *cobra.Command {
	command := &cobra.Command{Use: "revoke NAME", Short: "End the token, and every session and link, of one name", Args: operands}
	return remote(command, func(ctx context.Context, daemon control.Client, printer render.Printer, args []string) error {
		count, err := daemon.Revoke(ctx, args[0])
		if err != nil {
			return err
		}
		return printer.Result(map[string]int{"revoked": count}, "Revoked "+report.Counted(count, "credential")+".")
	})
}
