package locate_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"lilygate/internal/check/locate"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

func lines(numbers ...int) []change.Line {
	var all []change.Line
	for _, n := range numbers {
		all = append(all, change.Line{File: "a.c", Number: n})
	}
	return all
}

func set(all []change.Line) map[change.Line]bool {
	s := map[change.Line]bool{}
	for _, line := range all {
		s[line] = true
	}
	return s
}

func spell(locations []report.Location) []string {
	var words []string
	for _, l := range locations {
		words = append(words, fmt.Sprint(l.Line, " ", l.Zone))
	}
	return words
}

// Lines 100 to 199 and 500 to 599 are changed.
var release = change.Change{Ranges: map[string][]change.Range{"a.c": {{First: 100, Last: 199}, {First: 500, Last: 599}}}}

func TestAPlantStandsOutOfALargeChange(t *testing.T) {
	ordinary := lines(500, 510, 520, 530, 100, 110, 150, 190)
	got := locate.Rank(locate.Evidence{
		Change: release, Ordinary: set(ordinary),
		Executed: slices.Concat(ordinary[:7], lines(151, 152, 190)),
		Stacks:   [][]change.Line{lines(152, 520, 20)},
	})
	assert.Equal(t, []string{"152 both", "150 trigger", "151 trigger"}, spell(got))
}

func TestAPayloadBuiltOfOldCode(t *testing.T) {
	got := locate.Rank(locate.Evidence{
		Change: release, Ordinary: set(lines(150)), Executed: lines(150, 151), Stacks: [][]change.Line{lines(30, 20)},
	})
	assert.Equal(t, []string{"150 trigger", "151 trigger", "30 impact", "20 impact"}, spell(got))
}

func TestWithNothingPeculiarTheLastLinesAreShown(t *testing.T) {
	executed := lines(100, 150, 500)
	got := locate.Rank(locate.Evidence{Change: release, Ordinary: set(executed), Executed: executed})
	assert.Equal(t, []string{"500 trigger", "150 trigger", "100 trigger"}, spell(got))
}

func TestSitesPreferChangedFrames(t *testing.T) {
	assert.Equal(t, lines(150, 40), locate.Sites(release, [][]change.Line{lines(30, 150, 510), nil, lines(40, 20), lines(150)}))
}

func TestRankProperties(t *testing.T) {
	changed := rapid.OneOf(rapid.IntRange(100, 199), rapid.IntRange(500, 599))
	rapid.Check(t, func(t *rapid.T) {
		executed := lines(rapid.SliceOfDistinct(changed, rapid.ID).Draw(t, "executed")...)
		stack := lines(rapid.SliceOf(rapid.IntRange(1, 600)).Draw(t, "stack")...)
		ordinary := set(lines(rapid.SliceOf(changed).Draw(t, "ordinary")...))
		got := locate.Rank(locate.Evidence{Change: release, Executed: executed, Stacks: [][]change.Line{stack}, Ordinary: ordinary})

		assert.LessOrEqual(t, len(got), locate.MaxLines)
		assert.Equal(t, len(executed)+len(stack) == 0, len(got) == 0)
		seen := map[int]bool{}
		for _, l := range got {
			assert.False(t, seen[l.Line], "each line once")
			seen[l.Line] = true
			line := lines(l.Line)[0]
			assert.Equal(t, slices.Contains(stack, line), l.Zone != report.Trigger)
			assert.Equal(t, release.Has(l.File, l.Line), l.Zone != report.Impact)
		}
	})
}
