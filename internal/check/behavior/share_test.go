package behavior

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/change"
)

func lines(numbers ...int) map[change.Line]bool {
	set := map[change.Line]bool{}
	for _, number := range numbers {
		set[change.Line{Number: number}] = true
	}
	return set
}

func TestChooseCoversTheChangeWithFewTargets(t *testing.T) {
	chosen := func(code int, reach ...map[change.Line]bool) (names string) {
		offers := make([]offer, len(reach))
		for i := range offers {
			offers[i].Name, offers[i].Lines, offers[i].code, offers[i].lines = string(rune('a'+i)), i, code, reach[i]
		}
		for _, o := range choose(offers) {
			names += o.Name
		}
		return names
	}
	assert.Equal(t, "bc", chosen(9, lines(1, 2), lines(1, 2, 3), lines(4), lines()))
	assert.Equal(t, "a", chosen(2, lines(1, 2), lines(1)), "nothing is left to reach")
	assert.Equal(t, "cb", chosen(2, lines(), lines(), lines()), "the widest may yet get there")
}

func TestDivideFollowsTheChange(t *testing.T) {
	assert.Equal(t, []time.Duration{85 * time.Second, 15 * time.Second}, divide(100*time.Second, []map[change.Line]bool{lines(1), nil}))
	rapid.Check(t, func(t *rapid.T) {
		var reach []map[change.Line]bool
		for _, numbers := range rapid.SliceOfN(rapid.SliceOf(rapid.IntRange(1, 9)), 1, 8).Draw(t, "reach") {
			reach = append(reach, lines(numbers...))
		}
		var total time.Duration
		for _, share := range divide(time.Hour, reach) {
			assert.GreaterOrEqual(t, share, 2*time.Minute)
			total += share
		}
		assert.InDelta(t, time.Hour, total, float64(10*time.Millisecond))
	})
}
