package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/vet"
	"lilygate/internal/show/render"
)

type screenFlags struct {
	place
	format *format
}

func newScreen() *cobra.Command {
	var f screenFlags
	command := &cobra.Command{
		Use:   "screen OLD NEW",
		Short: "Compare what two releases can do, without building them",
		Long: `Read the binary packages of both releases, on every architecture that the mirror
carries, and report each grave capability that NEW has and OLD lacked. The sources
are read too, if the mirror has them. Each of OLD and NEW is SOURCE/SUITE,
SOURCE=VERSION or the path of a .deb or .changes file.

The exit status is 0 for clean or unchanged, 1 for suspicious, 2 for a mistake in
the command line, and 3 for inconclusive or unsupported.`,
		Example: `  lilygate screen cjson/bookworm cjson/trixie
  lilygate screen xz-utils/trixie ../xz-utils_5.8.2-1_amd64.changes --format json`,
		Args: operands,
		RunE: action(f.run),
	}
	f.addFlags(command)
	f.format = addFormat(command, render.Text, render.JSON, render.SARIF, render.Markdown)
	return command
}

func (f *screenFlags) run(ctx context.Context, args []string) error {
	older, oldErr := vet.ParseBuiltOperand(args[0])
	newer, newErr := vet.ParseBuiltOperand(args[1])
	if err := errors.Join(oldErr, newErr); err != nil {
		return usage(err)
	}
	c, err := f.load()
	if err != nil {
		return err
	}
	bench, err := openBench(ctx, c)
	if err != nil {
		return err
	}
	defer func() { warn(bench.Close()) }()

	j := job.Job{Settings: job.Settings{Mode: job.Default, Screen: true, Cores: 1}}
	var result campaign.Result
	err = withProgress(func(watcher check.Watcher) (err error) {
		end := watcher.Begin(check.Fetching, "finding "+strings.Join(args, " and "))
		j.Pair, err = bench.ResolveBuilt(ctx, older, newer)
		end()
		if err == nil {
			result, err = bench.Run(ctx, j, watcher)
		}
		return err
	})
	if err != nil {
		return err
	}
	// The verdict stands even if it cannot be stored.
	warn(bench.File(j, result, vet.Manual))
	return exitBy(result.Report.Verdict, f.format.reportPrinter(&f.place, bench.Blobs).Report(review.Record{Report: result.Report}))
}
