package daemon

import (
	"errors"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/campaign"
	"lilygate/internal/config"
	"lilygate/internal/control"
	"lilygate/internal/queue"
	"lilygate/internal/source"
)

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

func TestTheQueueIsListedUpToALimit(t *testing.T) {
	_, err := new(Daemon).Queue(t.Context(), control.Caller{}, control.MaxPage+1)
	assert.ErrorContains(t, err, "from 1 to 10000")
}
