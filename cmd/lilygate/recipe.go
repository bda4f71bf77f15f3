package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"lilygate/internal/config"
	"lilygate/internal/recipe"
	"lilygate/internal/render"
)

func newRecipe() *cobra.Command {
	return group("recipe", "Work with recipes, which say what to run in a package", newRecipeList())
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
