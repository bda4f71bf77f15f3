package fuzz

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/run/sandbox"
)

// Minimize returns few and small inputs that together cover all that the given
// ones do. Inputs that crash or hang are left out, as they are of no use as seeds.
func Minimize(ctx context.Context, host *sandbox.Host, target Target, inputs [][]byte) ([][]byte, error) {
	chosen, err := minimizer.Call(ctx, host, target.spec(1, 0), order{Program: target.Program, Plan: Plan{Seeds: inputs}})
	if err != nil {
		return nil, fmt.Errorf("minimize the corpus: %w", err)
	}
	kept := make([][]byte, len(chosen))
	for i, index := range chosen {
		kept[i] = inputs[index]
	}
	return kept, nil
}

// minimizer does the work of afl-cmin, which insists on inspecting the binary.
var minimizer = sandbox.NewFunc("minimize", func(in *sandbox.Inside, o order) ([]int, error) {
	tools, err := newAFL(in, o.Program, nil)
	if err != nil {
		return nil, err
	}
	inputs := o.Plan.Seeds
	if err := writeInputs(seedDir, inputs); err != nil {
		return nil, err
	}
	// -Z is afl-cmin's mode, in which a crash or a hang gets an empty map.
	pid, err := tools.start(logOf("showmap"), "afl-showmap", "-Z", "-i", seedDir, "-o", outputDir)
	if err != nil {
		return nil, err
	}
	if _, err := sandbox.WaitFor(pid); err != nil {
		return nil, err
	}
	sizes := make([]int, len(inputs))
	for i, input := range inputs {
		sizes[i] = len(input)
	}
	chosen := cover(sizes, func(i int) []string {
		tuples, _ := os.ReadFile(filepath.Join(outputDir, strconv.Itoa(i)))
		return strings.Fields(string(tuples))
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("afl-showmap saw no input run to its end: %w", lastWords(logOf("showmap")))
	}
	return chosen, nil
})

// cover chooses inputs that have every feature between them. Like afl-cmin, it
// goes from the rarest feature to the commonest, and for each that is still
// wanting takes the smallest input that has it.
func cover(sizes []int, features func(input int) []string) []int {
	type feature struct{ count, smallest int }
	all := map[string]feature{}
	for i := range sizes {
		for _, name := range features(i) {
			f, known := all[name]
			if !known || sizes[i] < sizes[f.smallest] {
				f.smallest = i
			}
			f.count++
			all[name] = f
		}
	}
	names := slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(all[a].count-all[b].count, strings.Compare(a, b))
	})
	var chosen []int
	for _, name := range names {
		if f, wanting := all[name]; wanting {
			chosen = append(chosen, f.smallest)
			for _, covered := range features(f.smallest) {
				delete(all, covered)
			}
		}
	}
	slices.Sort(chosen)
	return chosen
}
