package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/vet"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
	"lilygate/internal/state/recipedir"
)

type commitFlags struct {
	vetFlags
	revision       vet.Revision
	sarif, summary string
}

func newCommit() *cobra.Command {
	var f commitFlags
	command := &cobra.Command{
		Use:   "commit [REV]",
		Short: "Compare a git commit with its parent, as in a project's CI",
		Long: `Vet REV, by default HEAD, against its first parent, or against its merge base with
--base. Only what is committed counts. The recipe and the harnesses are the base's,
and the corpus is that of the nearest ancestor that the state directory knows.

The exit status is as for lilygate vet.`,
		Example: `  lilygate commit --duration 5m
  lilygate commit --base origin/main --sarif lilygate.sarif --summary lilygate.md`,
		Args: operands,
		RunE: action(f.run),
	}
	f.addCampaignFlags(command, config.DefaultDuration)
	f.addJudgingFlags(command)
	flags := command.Flags()
	flags.Lookup("suite").Usage = "build in `SUITE` (default the host's)"
	flags.StringVar(&f.revision.Repo, "repo", ".", "read the repository in `DIR`")
	flags.StringVar(&f.revision.Base, "base", "", "compare with the merge base of the commit and `REV`")
	flags.StringSliceVar(&f.BuildDepends, "build-depends", nil, "install these Debian `PACKAGES` to build a tree that has no debian/")
	flags.StringVar(&f.sarif, "sarif", "", "also write the result to `FILE` as SARIF")
	flags.StringVar(&f.summary, "summary", "", "also write the result to `FILE` as Markdown")
	return command
}

func (f *commitFlags) run(ctx context.Context, args []string) error {
	f.revision.Name, f.revision.Recipe = append(args, "HEAD")[0], f.recipe
	err := f.check()
	for _, name := range f.BuildDepends {
		err = errors.Join(err, source.CheckName(name))
	}
	if err != nil {
		return usage(err)
	}
	c, err := f.load()
	if err != nil {
		return err
	}
	book, err := recipedir.Open(c.RecipeDir)
	if err != nil {
		return usage(err)
	}
	change, err := vet.FindChange(f.revision, book, c.StateDir)
	if err != nil {
		return err
	}
	defer change.Close()
	bench, err := openBench(ctx, c)
	if err != nil {
		return err
	}
	defer func() { warn(bench.Close()) }()

	j, result := job.Job{Settings: f.Settings, Recipe: change.Recipe}, campaign.Result{}
	err = withProgress(func(watcher check.Watcher) (err error) {
		end := watcher.Begin(check.Fetching, "reading "+f.revision.Name+" and its base")
		j.Pair, err = bench.PairChange(ctx, change, f.suite)
		if end(); err == nil {
			result, err = bench.Run(ctx, j, watcher)
		}
		return err
	})
	if err != nil {
		return err
	}
	warn(bench.File(j, result, vet.Manual))
	printer, record := f.format.reportPrinter(&f.place, bench.Blobs), review.Record{Report: result.Report}
	err = errors.Join(printer.Report(record), save(f.sarif, render.SARIF, printer, record), save(f.summary, render.Markdown, printer, record))
	return exitBy(result.Report.Verdict, err)
}

// save writes a report to a file, if one is named.
func save(path string, format render.Format, printer render.Printer, record review.Record) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	printer.Out, printer.Format, printer.Color = file, format, false
	return errors.Join(printer.Report(record), file.Close())
}
