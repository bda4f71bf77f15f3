package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/control"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
)

// statusHeld is the exit status for a release that the gate holds.
const statusHeld = 1

func newGate() *cobra.Command {
	command := &cobra.Command{
		Use:   "gate [SOURCE=VERSION]",
		Short: "Say whether a release may pass, or list all that are at the gate",
		Long: `The exit status is 0 if the release may pass, and 1 if it is held. It is 3 if the
package is watched and no poll has seen that version, or if the command fails.
So let a release through only on 0. The daemon need not be running.`,
		Example: `  lilygate poll && lilygate gate xz-utils=5.6.1-1 && promote xz-utils`,
		Args:    operands,
	}
	return configured(command, func(ctx context.Context, c *config.Config, printer render.Printer, args []string) error {
		var (
			upload control.Upload
			err    error
		)
		if len(args) > 0 {
			if upload, err = parseRelease(args[0]); err != nil {
				return err
			}
		}
		rulings, err := control.Client(c.Control.Socket).Gate(ctx, upload)
		if errors.Is(err, control.ErrNoDaemon) {
			rulings, err = askAlone(c, upload)
		}
		if err != nil {
			return err
		} else if len(args) == 0 {
			return printer.Rulings(rulings)
		}
		switch err := printer.Answer(rulings); {
		case err != nil || !gate.AnyHeld(rulings):
			return err
		case rulings[0].Ground == gate.Unseen:
			return exitWith(statusFailure)
		default:
			return exitWith(statusHeld)
		}
	})
}

func askAlone(c *config.Config, upload control.Upload) ([]gate.Ruling, error) {
	state, err := readState(c)
	if err != nil {
		return nil, err
	}
	return gatefiles.Desk{State: state, Config: c}.Ask(upload.Source, upload.Version)
}

func parseRelease(text string) (control.Upload, error) {
	upload, err := control.ParseUpload(text)
	if err == nil && upload.Version == "" {
		err = fmt.Errorf("%.80q names no version; write SOURCE=VERSION", text)
	}
	return upload, usage(err)
}

func newExpedite() *cobra.Command {
	request := review.Request{Action: review.Expedite}
	command := &cobra.Command{
		Use:   "expedite SOURCE=VERSION --reason TEXT",
		Short: "Let an urgent upload through the gate before its verdict",
		Long: `Lift the hold on a release that waits for its verdict, or that could not be
vetted. Its campaign still runs, and a finding holds it again.`,
		Example: `  lilygate expedite openssl=3.5.4-1 --reason "DSA is out"`,
		Args:    operands,
	}
	addReasonFlag(command, &request)
	command.Flags().StringVar((*string)(&request.Release), "release", "", "refuse unless the upload has this `DIGEST`, as gate --format json shows it")
	return configured(command, func(ctx context.Context, c *config.Config, printer render.Printer, args []string) error {
		upload, err := parseRelease(args[0])
		if err != nil {
			return err
		}
		request.Source, request.Version = upload.Source, upload.Version
		return decide(ctx, c, printer, request)
	})
}
