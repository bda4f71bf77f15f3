package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/corpus"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/render"
	"lilygate/internal/state/config"
	"lilygate/internal/state/recipedir"
)

func newCorpus() *cobra.Command {
	return group("corpus", "Exchange corpora with other fuzzers", newCorpusList(), newCorpusExport(), newCorpusImport())
}

func newCorpusList() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the stored corpora", Args: operands}
	return local(command, func(_ context.Context, where *place, printer render.Printer, _ []string) error {
		_, state, err := where.read()
		if err != nil {
			return err
		}
		labels, err := state.Store.Labels()
		if err != nil {
			return err
		}
		var rows [][]string
		for _, l := range labels {
			rows = append(rows, []string{l.Source, l.Version, l.Target, strconv.Itoa(l.Inputs), l.Fuzzed.Round(time.Second).String(), strconv.FormatBool(l.Accepted)})
		}
		return printer.Table(append([]corpus.Label{}, labels...), "SOURCE\tVERSION\tTARGET\tINPUTS\tFUZZED\tACCEPTED", rows)
	})
}

func newCorpusExport() *cobra.Command {
	var where place
	command := &cobra.Command{
		Use:   "export SOURCE[=VERSION] DIR",
		Short: "Write a release's accepted corpora to a directory",
		Long: `Write one directory of inputs for each target, as afl-fuzz -i and libFuzzer read it.
Without a version, take the highest that has an accepted corpus.`,
		Args: operands,
	}
	where.addFlags(command)
	zipped := command.Flags().Bool("zip", false, "write TARGET_seed_corpus.zip, as OSS-Fuzz has it")
	command.RunE = action(func(_ context.Context, args []string) error {
		_, state, err := where.read()
		if err != nil {
			return err
		}
		name, version, _ := strings.Cut(args[0], "=")
		label, set, err := vet.StoredCorpora(state, strings.ToLower(name), version)
		if err != nil {
			return err
		}
		if err := vet.Export(set, args[1], *zipped); err != nil {
			return err
		}
		_, err = fmt.Printf("Wrote the corpora of %s %s to %s.\n", label.Source, label.Version, args[1])
		return err
	})
	return command
}

func newCorpusImport() *cobra.Command {
	command := &cobra.Command{
		Use:   "import RELEASE PATH",
		Short: "Add inputs to a release's corpus",
		Long: `Add the inputs in a directory, an AFL++ output directory or a zip file to the corpus
of RELEASE: a watched SOURCE as it is shipped, or SOURCE/SUITE, SOURCE=VERSION or a
.dsc as for vet. What these inputs do counts as standard in later releases, so
import only from someone you trust.`,
		Args: operands,
	}
	target := command.Flags().String("target", "", "add them to the target called `NAME`, if the recipe has several")
	return local(command, func(ctx context.Context, where *place, printer render.Printer, args []string) error {
		c, err := where.load()
		if err != nil {
			return err
		}
		book, err := recipedir.Open(c.RecipeDir)
		if err != nil {
			return usage(err)
		}
		reader, err := connect(ctx, c)
		if err != nil {
			return err
		}
		pkg, err := findRelease(ctx, reader, c, args[0])
		if err != nil {
			return err
		}
		rec, _ := book.For(pkg.Name)
		results, err := reader.Import(pkg, rec, *target, args[1])
		if err != nil {
			return err
		}
		var lines []string
		for _, r := range results {
			lines = append(lines, fmt.Sprintf("%s, target %s: added %d inputs, making %d; skipped %d files that are empty or over 1 MiB.", pkg, r.Target, r.Added, r.Inputs, r.Skipped))
		}
		return printer.Result(results, lines...)
	})
}

// findRelease takes a bare name for the shipped version of a watched source.
func findRelease(ctx context.Context, reader *vet.Reader, c *config.Config, text string) (source.Package, error) {
	operand, err := vet.ParseOperand(text)
	if err == nil {
		return reader.Find(ctx, operand)
	}
	if pkg, watched, shippedErr := watch.Shipped(ctx, reader, c, strings.ToLower(text)); watched || shippedErr != nil {
		return pkg, shippedErr
	}
	return source.Package{}, err
}
