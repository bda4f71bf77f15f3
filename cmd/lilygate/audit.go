package main

import (
	"context"

	"github.com/spf13/cobra"

	"lilygate/internal/campaign"
	"lilygate/internal/model/job"
	"lilygate/internal/service/vet"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
)

func newAudit() *cobra.Command {
	f := vetFlags{mode: string(job.Default), Settings: job.Settings{Audit: true}}
	command := &cobra.Command{
		Use:   "audit RELEASE",
		Short: "List the rare, dangerous behaviour of one release, with no OLD to compare",
		Long: `Fuzz one release, and list the rare inputs on which it starts a program, uses the
network, changes privilege, reads a secret or damages a file. RELEASE is as for
lilygate vet. The list is for a person to read: nothing is held, and no report or
corpus is stored. The exit status is 0 if every target ran, and 3 if not.`,
		Example: "  lilygate audit vsftpd/trixie --duration 1h",
		Args:    operands,
	}
	f.addCampaignFlags(command, config.DefaultDuration)
	f.format = addFormat(command, render.Text, render.JSON)
	command.RunE = action(func(ctx context.Context, args []string) error {
		return f.campaign(ctx, args, func(bench *vet.Bench, _ job.Job, result campaign.Result) error {
			return f.format.reportPrinter(&f.place, bench.Blobs).Audit(result.Report)
		})
	})
	return command
}
