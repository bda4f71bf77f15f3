package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lilygate/internal/campaign"
	"lilygate/internal/config"
	"lilygate/internal/job"
	"lilygate/internal/oracle"
	"lilygate/internal/recipe"
	"lilygate/internal/render"
	"lilygate/internal/vet"
)

func newRecipe() *cobra.Command {
	return group("recipe", "Work with recipes, which say what to run in a package", newRecipeList(), newRecipeTest())
}

func newRecipeList() *cobra.Command {
	where := place{stateDir: config.DefaultStateDir} // It is never opened.
	command := &cobra.Command{Use: "list", Short: "List the recipes and their targets", Args: cobra.NoArgs}
	command.Flags().StringVar(&where.configPath, "config", "", "also list the recipes of this configuration `FILE`")
	format := addFormat(command, render.Text, render.JSON)
	command.RunE = action(func(context.Context, []string) error {
		c, err := where.load()
		if err != nil {
			return err
		}
		book, err := recipe.Open(c.RecipeDir)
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

func newRecipeTest() *cobra.Command {
	f := vetFlags{mode: string(oracle.Default)}
	command := &cobra.Command{
		Use:   "test RELEASE",
		Short: "Build a recipe's targets on one release, and show how much of it they run",
		Long: `Build the release, fuzz it, and count the lines of its code that ran. RELEASE is
as for lilygate vet. Nothing is judged, and no report or corpus is stored. The exit
status is 0 if every target works, and 3 if not.`,
		Example: "  lilygate recipe test zlib/trixie --recipe ./my-recipe",
		Args:    cobra.ExactArgs(1),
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
