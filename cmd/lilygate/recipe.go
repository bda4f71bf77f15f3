package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"lilygate/internal/recipe"
	"lilygate/internal/render"
)

func newRecipe() *cobra.Command {
	return group("recipe", "Work with recipes, which say what to run in a package", newRecipeList())
}

func newRecipeList() *cobra.Command {
	var where place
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
		return printRecipes(book.All(), format.Format)
	})
	return command
}

func printRecipes(recipes []recipe.Recipe, format render.Format) error {
	type row struct {
		Source  string   `json:"source"`
		Targets []string `json:"targets"`
		Origin  string   `json:"origin"`
	}
	rows := make([]row, len(recipes))
	for i, r := range recipes {
		rows[i] = row{Source: r.Source, Origin: r.Origin}
		for _, target := range r.Targets {
			rows[i].Targets = append(rows[i].Targets, target.Name)
		}
	}
	if format == render.JSON {
		return render.WriteJSON(os.Stdout, rows)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SOURCE\tTARGETS\tFROM")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\n", r.Source, strings.Join(r.Targets, ", "), r.Origin)
	}
	return table.Flush()
}
