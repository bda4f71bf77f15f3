package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/control"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
)

func newDecisions() []*cobra.Command {
	accept, acceptance := newDecision(review.Accept, "Let a report's release through, and trust it from now on",
		"Answer the report's findings, open the gate for its release, and let the next campaign inherit its corpus.")
	reject, rejection := newDecision(review.Reject, "Reject a report's release, and keep it held",
		"Hold the release, discard its corpus and builds, and compare the next upload with the last trusted version. The evidence stays.")
	for command, request := range map[*cobra.Command]*review.Request{accept: acceptance, reject: rejection} {
		command.Flags().BoolVar(&request.Overrule, "overrule", false, "overrule someone else's decision")
	}
	waive, waiver := newDecision(review.Waive, "Let one finding pass in every release of its package",
		"Answer one finding, for as long as its lines read the same. With --function, allow its capability in that function instead, "+
			"however the function changes. Any other finding still holds a release. A reason is needed.")
	withdraw, withdrawal := newDecision(review.Withdraw, "Take back the waiver of a report's finding",
		"End the waiver. Every report that it answered needs a decision again.")
	for command, request := range map[*cobra.Command]*review.Request{waive: waiver, withdraw: withdrawal} {
		command.Flags().IntVar(&request.Finding, "finding", 0, "choose finding `N` of a report that has several")
		command.Flags().StringVar(&request.Function, "function", "", "choose the finding's capability in the function `NAME` alone")
	}
	waive.Flags().StringVar(&waiver.Expires, "expires", "", "end the waiver at `TIME`, such as 90d or 2030-01-31 (default never)")
	retest, _ := newDecision(review.Retest, "Vet a report's release again",
		"Queue the report's job again, ahead of the others. A clean retest does not clear an earlier finding.")
	return []*cobra.Command{accept, reject, waive, withdraw, retest}
}

func newDecision(action review.Action, short, long string) (*cobra.Command, *review.Request) {
	request := &review.Request{Action: action}
	command := &cobra.Command{Use: string(action) + " ID", Short: short, Long: long + " The daemon need not be running.", Args: operands}
	addReasonFlag(command, request)
	return local(command, func(ctx context.Context, where *place, printer render.Printer, args []string) error {
		c, err := where.load()
		if err != nil {
			return err
		}
		request.Report = args[0]
		return decide(ctx, c, printer, *request)
	}), request
}

func addReasonFlag(command *cobra.Command, request *review.Request) {
	command.Flags().StringVar(&request.Reason, "reason", "", "record `TEXT` as the reason")
}

func decide(ctx context.Context, c *config.Config, printer render.Printer, request review.Request) error {
	receipt, err := control.Client(c.Control.Socket).Decide(ctx, request)
	if errors.Is(err, control.ErrNoDaemon) {
		receipt, err = decideAlone(ctx, c, request)
	}
	if err != nil {
		return err
	}
	return printer.Receipt(receipt)
}

func decideAlone(ctx context.Context, c *config.Config, request review.Request) (gate.Receipt, error) {
	state, err := readState(c)
	if err != nil {
		return gate.Receipt{}, err
	}
	return gatefiles.Desk{State: state, Config: c}.Decide(control.Self(ctx).Person(), request)
}
