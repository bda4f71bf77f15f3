package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
)

func TestCampaignsFitTheResources(t *testing.T) {
	resources := func(t *rapid.T, name string, least int64) Resources {
		return Resources{
			Cores: rapid.IntRange(1, 64).Draw(t, name+" cores"), Memory: rapid.Int64Range(1, 64).Draw(t, name+" memory"),
			Disk: rapid.Int64Range(least, 64).Draw(t, name+" disk"),
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		total, each := resources(t, "total", 0), resources(t, "each", 1)
		slots := divide(total, &each)
		fit := func(n int) bool {
			return n*each.Cores <= total.Cores && int64(n)*each.Memory <= total.Memory && (total.Disk == 0 || int64(n)*each.Disk <= total.Disk)
		}
		assert.Positive(t, slots)
		assert.True(t, fit(slots))
		assert.False(t, fit(slots+1))
	})
}
