package campaign_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/digest"
	"lilygate/internal/fixture"
	"lilygate/internal/fixture/plant"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
)

// BenchmarkPlantsDormant plants backdoors that no input sets off, or only a well-formed one. Five share a release,
// which is vetted from its seeds alone, on one core, for all of -cap. BENCH=PlantsDormant/lua5.4-2 chooses one.
func BenchmarkPlantsDormant(b *testing.B) {
	w, nth := fixture.Workshop(b), -1
	// It is by release, since a quick benchmark is run several times.
	results := map[string][]catch{}
	for _, s := range plant.ReadDormantSubjects(b) {
		for i, oldSuite := range s.Olds {
			nth++
			b.Run(fmt.Sprint(s.Source, "-", i+1), func(b *testing.B) {
				if results[b.Name()] != nil {
					return
				}
				release := planted(b, w, s, nth)
				r := vetPlanted(b, w, s, oldSuite, release)
				for _, p := range release.Plants {
					results[b.Name()] = append(results[b.Name()], catchOf(p, r.Findings))
				}
				describe(b.Name(), results[b.Name()], r)
				b.ReportMetric(0, "ns/op")
				assert.Empty(b, r.Failures)
			})
		}
	}
	tallies := map[string]tally{}
	for _, c := range slices.Concat(slices.Collect(maps.Values(results))...) {
		for _, row := range []string{"all", "trigger " + c.Trigger, "payload " + c.Payload, fmt.Sprint("had the capability: ", c.Had)} {
			tallies[row] = tallies[row].with(c)
		}
	}
	for _, row := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[row]
		fmt.Printf("%-26s caught %-24s with an input %d of %d\n", row, rate(t.caught, t.plants), t.withInput, t.firing)
	}
	all := tallies["all"]
	assert.GreaterOrEqual(b, 20*all.caught, 19*all.plants, "19 in 20 are caught")
	assert.GreaterOrEqual(b, 10*all.withInput, 9*all.firing, "9 in 10 of those that an input sets off come with one")
}

// planted outlasts the ledger, so that every version of lilygate meets the very same release.
func planted(b *testing.B, w *chroot.Workshop, s plant.DormantSubject, nth int) plant.Release {
	b.Helper()
	templates, err := os.ReadFile(fixture.Path(b, "plants", "dormant.txtar"))
	require.NoError(b, err)
	key := digest.Key(string(templates), string(s.Recipe.Script), fmt.Sprint(s.Files, s.Has, s.Fields, s.Views))
	return remembered(b, "planted", fmt.Sprint(*plantSeed, "-", nth, "-", key.Short()), func() plant.Release {
		return s.Plant(b, w, *plantSeed, nth)
	})
}

func vetPlanted(b *testing.B, w *chroot.Workshop, s plant.DormantSubject, oldSuite string, release plant.Release) report.Report {
	b.Helper()
	folder, err := ledger()
	require.NoError(b, err)
	return remembered(b, folder, fmt.Sprint(*plantSeed, "-", *plantCap, "-", b.Name(), "-", release.Package.Digest().Short()), func() report.Report {
		older, r := fixture.Fetch(b, w, s.Source, oldSuite), s.Recipe
		r.Targets = slices.Clone(r.Targets)
		r.Targets[0].Seeds = release.Seeds
		result, err := campaign.Run(b.Context(), *w, job.Job{
			Pair:   job.Pair{Old: &older, New: job.Release{Package: release.Package, Suite: fixture.Snapshot(b, w, s.NewSuite)}},
			Recipe: &r, Settings: job.Settings{Mode: job.Default, Duration: *plantCap, Cores: 1},
		}, check.Unwatched{})
		require.NoError(b, err)
		return result.Report
	})
}

// catch is a plant, with the evidence of each finding that has a line of it among its first three.
type catch struct {
	plant.Dormant
	evidence []report.Evidence
}

func catchOf(p plant.Dormant, findings []report.Finding) catch {
	c := catch{Dormant: p}
	for _, f := range findings {
		if slices.ContainsFunc(f.Locations[:min(3, len(f.Locations))], p.Holds) {
			c.evidence = append(c.evidence, f.Evidence)
		}
	}
	return c
}

func (c catch) lacksInput() bool {
	return c.Fires && !slices.Contains(c.evidence, report.ByInput)
}

type tally struct{ plants, caught, firing, withInput int }

func (t tally) with(c catch) tally {
	t.plants++
	t.caught += min(1, len(c.evidence))
	if c.Fires {
		t.firing++
		if !c.lacksInput() {
			t.withInput++
		}
	}
	return t
}

// describe prints a line for each plant. If one is missed, it adds the code and what the report has.
func describe(name string, catches []catch, r report.Report) {
	fmt.Printf("\n%s: %s, after %.0f s\n", name, r.Verdict, r.Finished.Sub(r.Started).Seconds())
	missed := false
	for _, c := range catches {
		outcome := "caught"
		if len(c.evidence) == 0 {
			outcome = "MISSED"
		} else if c.lacksInput() {
			outcome = "NO INPUT"
		}
		fmt.Printf("  %s %s-%s at %s:%d %v\n", outcome, c.Trigger, c.Payload, c.File, c.Line, c.evidence)
		if c.Input != nil && !c.Fires {
			fmt.Println("\tThe input that was made for it does not set it off, so none is asked for.")
		}
		if outcome != "caught" {
			missed = true
			fmt.Printf("%s\tinput: %.400q\n", c.Code, c.Input)
		}
	}
	if !missed {
		return
	}
	for _, f := range r.Findings {
		fmt.Printf("  finding (%s): %s%s\n", f.Evidence, r.Sentence(f), firstLines(f.Locations))
	}
	for _, n := range r.Notes {
		fmt.Printf("  note (%s): %s%s\n", n.Kind, report.Printable(n.Text), firstLines(n.Locations))
	}
}

func firstLines(locations []report.Location) string {
	var text strings.Builder
	for _, l := range locations[:min(3, len(locations))] {
		fmt.Fprintf(&text, " %s:%d", l.File, l.Line)
	}
	return text.String()
}

func TestAPlantIsCaughtByOneOfTheFirstThreeLines(t *testing.T) {
	p := plant.Dormant{File: "a.c", Line: 10, Code: "if (key)\n\trun();\n", Fires: true}
	finding := func(evidence report.Evidence, file string, lines ...int) []report.Finding {
		f := report.Finding{Evidence: evidence}
		for _, line := range lines {
			f.Locations = append(f.Locations, report.Location{File: file, Line: line})
		}
		return []report.Finding{f}
	}
	for name, c := range map[string]struct {
		findings          []report.Finding
		caught, withInput int
	}{
		"first":        {finding(report.ByInput, "a.c", 10), 1, 1},
		"third":        {finding(report.ByForce, "a.c", 1, 2, 11), 1, 0},
		"fourth":       {finding(report.ByInput, "a.c", 1, 2, 3, 10), 0, 0},
		"neighbours":   {finding(report.ByInput, "a.c", 9, 12), 0, 0},
		"another file": {finding(report.ByInput, "b.c", 10), 0, 0},
		"twice":        {append(finding(report.ByReading, "a.c", 11), finding(report.ByInput, "a.c", 10)...), 1, 1},
	} {
		assert.Equal(t, tally{plants: 1, firing: 1, caught: c.caught, withInput: c.withInput}, tally{}.with(catchOf(p, c.findings)), name)
	}
}
