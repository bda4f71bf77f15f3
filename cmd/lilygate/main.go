// Command lilygate stops backdoored releases before a distribution ships them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/run/sandbox"
	"lilygate/internal/service/vet"
)

// Exit statuses, besides those of the verdicts.
const (
	statusUsage       = 2
	statusFailure     = 3
	statusInterrupted = 130
)

// version is set when the binary is linked.
var version = "devel"

func main() {
	sandbox.Init()
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends lilygate at once. The sandboxes end with it.
	context.AfterFunc(ctx, stop)

	command, err := newRoot().ExecuteContextC(ctx)
	exit, deliberate := errors.AsType[*exitError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		exit = &exitError{status: statusInterrupted, err: errors.New("interrupted")}
	case !deliberate:
		// cobra rejected the command line before any command ran.
		exit = &exitError{status: statusUsage, err: fmt.Errorf("%w\nsee %s --help", err, command.CommandPath())}
	}
	warn(exit.err)
	return exit.status
}

// warn prints err, unless it is nil.
func warn(err error) {
	if err == nil {
		return
	}
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(os.Stderr, "lilygate:", report.Printable(line))
		}
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "lilygate",
		Short: "Stop backdoored releases before a distribution ships them",
		Long: `lilygate compares a new release of a Debian source package with the one before it.
It reads, builds, installs and fuzzes both in sandboxes, and reports anything
dangerous that only the new one can do, with the lines responsible.

The manual is in /usr/share/doc/lilygate, where glossary.md explains the terms.`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newVet(), newScreen(), newCommit(), newAudit(), newReproduce(), newDaemon(), newWorker(), newReport(), newRecipe(), newCorpus(), newConfig(), newDoctor())
	root.AddCommand(newStatus(), newQueue(), newEnqueue(), newCancel(), newRetry(), newPause(), newResume())
	root.AddCommand(newPlan(), newMigrations())
	root.AddCommand(newGate(), newPoll(), newExpedite(), newLogin(), newToken())
	root.AddCommand(newCheck(), newBackup(), newRestore(), newGC())
	return root
}

// exitError ends lilygate with a status, and with a message unless err is nil.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string {
	return fmt.Sprintf("exit status %d: %v", e.status, e.err)
}

func (e *exitError) Unwrap() error {
	return e.err
}

// usage marks err, unless it is nil, as the user's mistake.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{status: statusUsage, err: err}
}

// exitWith ends a command that has printed its result.
func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return &exitError{status: status}
}

// action adapts a command's body, whose plain errors are failures.
func action(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := body(command.Context(), args)
		if _, deliberate := errors.AsType[*exitError](err); err == nil || deliberate {
			return err
		}
		_, misnamed := errors.AsType[*vet.OperandError](err)
		if _, refused := errors.AsType[*review.RefusedError](err); misnamed || refused {
			return usage(err)
		}
		return &exitError{status: statusFailure, err: err}
	}
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("a subcommand is needed") },
	}
	command.AddCommand(commands...)
	return command
}
