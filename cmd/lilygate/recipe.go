package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/service/vet"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
	"lilygate/internal/state/recipedir"
)

func newRecipe() *cobra.Command {
	return group("recipe", "Work with recipes, which say what to run in a package", newRecipeList(), newRecipeInit(), newRecipeTest())
}

func newRecipeList() *cobra.Command {
	where := place{stateDir: config.DefaultStateDir} // It is never opened.
	command := &cobra.Command{Use: "list", Short: "List the recipes and their targets", Args: operands}
	command.Flags().StringVar(&where.configPath, "config", "", "also list the recipes of this configuration `FILE`")
	format := addFormat(command, render.Text, render.JSON)
	command.RunE = action(func(context.Context, []string) error {
		c, err := where.load()
		if err != nil {
			return err
		}
		book, err := recipedir.Open(c.RecipeDir)
		if err != nil {
			return usage(err)
		}
		return printRecipes(format.printer(), book.All())
	})
	return command
}

func printRecipes(printer render.Printer, recipes []recipe.Recipe) error {
	type listed struct {
		Source  string   `json:"source"`
		Targets []string `json:"targets"`
		Origin  string   `json:"origin"`
	}
	list, rows := make([]listed, len(recipes)), make([][]string, len(recipes))
	for i, r := range recipes {
		list[i] = listed{Source: r.Source, Origin: r.Origin}
		for _, target := range r.Targets {
			list[i].Targets = append(list[i].Targets, target.Name)
		}
		rows[i] = []string{r.Source, strings.Join(list[i].Targets, ", "), r.Origin}
	}
	return printer.Table(list, "SOURCE\tTARGETS\tFROM", rows)
}

func newRecipeInit() *cobra.Command {
	f := vetFlags{mode: string(job.Default), Settings: job.Settings{Duration: config.DefaultDuration}}
	var dir string
	command := &cobra.Command{
		Use:   "init SOURCE",
		Short: "Write a package's recipe to a directory, for editing",
		Long: `Write out the package's recipe. If it has none, build the package and write
out the auto-discovered targets. SOURCE is a name, or a release as for
lilygate vet; a bare name is looked up in --suite.`,
		Example: "  lilygate recipe init libplist/trixie && lilygate recipe test libplist/trixie --recipe ./libplist",
		Args:    operands,
	}
	f.addBuildFlags(command)
	command.Flags().StringVar(&dir, "output", "", "write to the new directory `DIR` (default the package's name)")
	command.RunE = action(func(ctx context.Context, args []string) error {
		var written recipe.Recipe
		return f.withJob(ctx, []string{f.inSuite(args[0])}, func(bench *vet.Bench, j job.Job, watcher check.Watcher) (err error) {
			dir = cmp.Or(dir, j.New.Package.Name)
			if _, err := os.Lstat(dir); !errors.Is(err, os.ErrNotExist) {
				return usage(fmt.Errorf("%s already exists; remove it, or name a new directory with --output", dir))
			}
			if j.Recipe != nil {
				written = *j.Recipe
			} else if written, err = bench.Discover(ctx, j, watcher); err != nil {
				return fmt.Errorf("%s: %w", j.New.Package, err)
			}
			return recipedir.Write(dir, written)
		}, func(*vet.Bench, job.Job) (err error) {
			if written.Origin, err = filepath.Abs(dir); err != nil {
				return err
			}
			return printRecipes(render.Printer{Out: os.Stdout, Format: render.Text}, []recipe.Recipe{written})
		})
	})
	return command
}

// inSuite makes an operand of a bare name.
func (f *vetFlags) inSuite(arg string) string {
	if strings.ContainsAny(arg, "/=") || strings.EqualFold(filepath.Ext(arg), ".dsc") {
		return arg
	}
	host, _ := archive.HostSuiteName()
	return arg + "/" + cmp.Or(f.suite, host)
}

func newRecipeTest() *cobra.Command {
	f := vetFlags{mode: string(job.Default)}
	command := &cobra.Command{
		Use:   "test RELEASE",
		Short: "Build a recipe's targets on one release, and show how much of it they run",
		Long: `Build the release, fuzz it, and count the lines of its code that ran. RELEASE is
as for lilygate vet. Nothing is judged, and no report or corpus is stored. The exit
status is 0 if every target works, and 3 if not.`,
		Example: "  lilygate recipe test zlib/trixie --recipe ./my-recipe",
		Args:    operands,
	}
	f.addCampaignFlags(command, time.Minute)
	f.format = addFormat(command, render.Text, render.JSON)
	command.RunE = action(func(ctx context.Context, args []string) error {
		return f.campaign(ctx, args, func(bench *vet.Bench, _ job.Job, result campaign.Result) error {
			return f.format.reportPrinter(&f.place, bench.Blobs).Trial(result.Report)
		})
	})
	return command
}
