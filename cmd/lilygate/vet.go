package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/vet"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
	"lilygate/internal/state/recipedir"
)

type vetFlags struct {
	place
	job.Settings
	format              *format
	suite, mode, recipe string
}

func newVet() *cobra.Command {
	var f vetFlags
	command := &cobra.Command{
		Use:   "vet OLD NEW",
		Short: "Compare two releases of a source package",
		Long: `Screen and build both releases, fuzz NEW, and force its changed branches. Report
anything dangerous or unusual that NEW does and OLD does not. Each of OLD and NEW
is SOURCE/SUITE, SOURCE=VERSION or the path of a .dsc file. The mirror and keyring
are those of the host's apt.

The exit status is 0 for clean or unchanged, 1 for suspicious, 2 for a mistake in
the command line, and 3 for inconclusive or unsupported.`,
		Example: `  lilygate vet cjson/bookworm cjson/trixie --duration 1m
  lilygate vet tiff/trixie ../tiff_4.7.1-1.dsc --fail-fast --format json`,
		Args: operands,
		RunE: action(f.run),
	}
	f.addCampaignFlags(command, config.DefaultDuration)
	f.addJudgingFlags(command)
	command.Flags().StringVar(&f.Repository.URL, "repository", "", "compare NEW's tarball with its tag in the git repository at `URL`")
	return command
}

func (f *vetFlags) addJudgingFlags(command *cobra.Command) {
	command.Flags().StringVar(&f.mode, "mode", string(job.Default), fmt.Sprintf("judge in `MODE`, one of %v", job.Modes()))
	command.Flags().BoolVar(&f.FailFast, "fail-fast", false, "stop at the first confirmed finding")
	f.format = addFormat(command, render.Text, render.JSON, render.SARIF, render.Markdown)
}

func (f *vetFlags) addCampaignFlags(command *cobra.Command, duration time.Duration) {
	flags := command.Flags()
	flags.DurationVar(&f.Duration, "duration", duration, "fuzz for this `TIME`, over all targets")
	flags.BoolVar(&f.LibFuzzer, "libfuzzer", false, "run libFuzzer beside AFL++ on each harness")
	flags.BoolVar(&f.Sanitizers, "sanitizers", false, "replay the corpus under AddressSanitizer and UBSan")
	f.addBuildFlags(command)
}

func (f *vetFlags) addBuildFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.suite, "suite", "", "build a .dsc in `SUITE` (default the other operand's, else the host's)")
	flags.IntVar(&f.Cores, "cores", runtime.NumCPU(), "use `N` cores")
	flags.StringVar(&f.recipe, "recipe", "", "use the recipe with this `NAME`, or in this directory")
	f.addFlags(command)
}

func (f *vetFlags) check() (err error) {
	f.Mode, err = job.ParseMode(f.mode)
	if f.Duration < config.MinDuration || f.Duration > config.MaxDuration {
		err = errors.Join(err, fmt.Errorf("--duration %s is not between %s and %s", f.Duration, config.MinDuration, config.MaxDuration))
	}
	if f.Cores < 1 || f.Cores > config.MaxCores {
		err = errors.Join(err, fmt.Errorf("--cores %d is not between 1 and %d", f.Cores, config.MaxCores))
	}
	// Whoever types an address means it.
	if f.Repository.Private = f.Repository.URL != ""; f.Repository.Private && f.Repository.Check() != nil {
		err = errors.Join(err, fmt.Errorf("--repository is %w", f.Repository.Check()))
	}
	return err
}

func (f *vetFlags) run(ctx context.Context, args []string) error {
	return f.campaign(ctx, args, func(bench *vet.Bench, j job.Job, result campaign.Result) error {
		// The verdict stands even if it cannot be stored.
		warn(bench.File(j, result, vet.Manual))
		return f.format.reportPrinter(&f.place, bench.Blobs).Report(review.Record{Report: result.Report})
	})
}

// campaign runs one on OLD and NEW, or on one release alone, and has show print the result.
func (f *vetFlags) campaign(ctx context.Context, args []string, show func(*vet.Bench, job.Job, campaign.Result) error) error {
	var result campaign.Result
	return f.withJob(ctx, args, func(bench *vet.Bench, j job.Job, watcher check.Watcher) (err error) {
		result, err = bench.Run(ctx, j, watcher)
		return err
	}, func(bench *vet.Bench, j job.Job) error {
		return exitBy(result.Report.Verdict, show(bench, j, result))
	})
}

// exitBy ends a command by its verdict. Failing to show it spoils a pass, and hides no other verdict.
func exitBy(verdict report.Verdict, showErr error) error {
	if showErr != nil && verdict.Passed() {
		return showErr
	}
	warn(showErr)
	return exitWith(verdict.ExitStatus())
}

// withJob makes a job of the operands. It calls work while progress is shown, and then finish.
func (f *vetFlags) withJob(ctx context.Context, args []string, work func(*vet.Bench, job.Job, check.Watcher) error, finish func(*vet.Bench, job.Job) error) error {
	operands, err := make([]vet.Operand, len(args)), f.check()
	for i, arg := range args {
		operand, parseErr := vet.ParseOperand(arg)
		operands[i], err = operand, errors.Join(err, parseErr)
	}
	if err != nil {
		return usage(err)
	}
	c, err := f.load()
	if err != nil {
		return err
	}
	choose, err := f.chooser(c)
	if err != nil {
		return usage(err)
	}
	bench, err := openBench(ctx, c)
	if err != nil {
		return err
	}
	defer func() { warn(bench.Close()) }()

	j := job.Job{Settings: f.Settings}
	err = withProgress(func(watcher check.Watcher) (err error) {
		end := watcher.Begin(check.Fetching, "finding "+strings.Join(args, " and "))
		j.Pair, err = bench.Resolve(ctx, operands[0], operands[len(args)-1], f.suite)
		if len(args) == 1 {
			j.Old = nil
		}
		if end(); err == nil {
			j.Recipe = choose(j.Pair)
			err = work(bench, j, watcher)
		}
		return err
	})
	if err != nil {
		return err
	}
	return finish(bench, j)
}

// chooser reads the recipes now, so that a bad one is refused before any download.
func (f *vetFlags) chooser(c *config.Config) (func(job.Pair) *recipe.Recipe, error) {
	book, err := recipedir.Open(c.RecipeDir)
	if err != nil || f.recipe == "" {
		return func(pair job.Pair) *recipe.Recipe { return vet.RecipeFor(book, pair) }, err
	}
	named, err := recipedir.Resolve(book, f.recipe)
	return func(job.Pair) *recipe.Recipe { return &named }, err
}
