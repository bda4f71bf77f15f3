package daemon

import (
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"

	"lilygate/internal/check"
	"lilygate/internal/debian/source"
	"lilygate/internal/service/control"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/config"
)

func TestACampaignStallsOnlyPastItsOwnDeadlines(t *testing.T) {
	a := newActivity("job", source.Package{}, zerolog.Nop(), &watch.Setup{Config: config.Default("")})
	a.changed = func() {}
	after := func(d time.Duration) bool { return a.stalled(time.Now().Add(d)) }

	end := a.Begin(check.Building, "building")
	assert.False(t, after(config.DefaultBuildTimeout))
	assert.True(t, after(config.DefaultBuildTimeout+2*slack))
	end()

	a.Begin(check.Fuzzing, "fuzzing")
	a.Progress(check.Progress{Duration: time.Hour})
	assert.False(t, after(time.Hour))
	assert.True(t, after(time.Hour+2*slack))
}

func TestTheQueueIsListedUpToALimit(t *testing.T) {
	_, err := new(queueCommands).Queue(t.Context(), control.Caller{}, control.MaxPage+1)
	assert.ErrorContains(t, err, "from 1 to 10000")
}
