package daemon

import (
	"errors"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/campaign"
	"lilygate/internal/config"
	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/queue"
	"lilygate/internal/source"
)

func TestCampaignsFitTheResources(t *testing.T) {
	resources := func(t *rapid.T, name string, least int64) config.Resources {
		return config.Resources{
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

func TestACampaignStallsOnlyPastItsOwnDeadlines(t *testing.T) {
	a := newActivity("job", source.Package{}, zerolog.Nop(), &Setup{Config: config.Default("")})
	a.changed = func() {}
	after := func(d time.Duration) bool { return a.stalled(time.Now().Add(d)) }

	end := a.Begin(campaign.Building, "building")
	assert.False(t, after(config.DefaultBuildTimeout))
	assert.True(t, after(config.DefaultBuildTimeout+2*slack))
	end()

	a.Begin(campaign.Fuzzing, "fuzzing")
	a.Progress(campaign.Progress{Duration: time.Hour})
	assert.False(t, after(time.Hour))
	assert.True(t, after(time.Hour+2*slack))
}

func TestAPollIsDueAtOnceAndSoonAfterAFault(t *testing.T) {
	table, backOff := newTimetable(), queue.Retry{Pause: time.Minute}.After
	table.reset([]route{{Watch: config.Watch{Schedule: "@every 24h"}}})
	poll := func(at time.Time, err error) time.Duration {
		s := table.take(at)
		require.NotNil(t, s)
		table.done(s, err, at, backOff)
		return time.Until(table.status()[0].NextPoll).Round(time.Minute)
	}
	assert.Equal(t, 24*time.Hour, poll(time.Now(), nil))
	assert.Nil(t, table.take(time.Now()))

	// Three days of downtime make one poll due, not three.
	assert.Equal(t, time.Minute, poll(time.Now().Add(72*time.Hour), errors.New("503")))
	assert.Equal(t, 2*time.Minute, poll(time.Now().Add(time.Hour), errors.New("503")))
	assert.Equal(t, 24*time.Hour, poll(time.Now().Add(time.Hour), nil))
}
