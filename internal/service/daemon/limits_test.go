package daemon

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/config"
)

func TestTheWatchdogIsLetFire(t *testing.T) {
	for limit, begin := range map[time.Duration]func(context.Context, *watchdog){
		6 * time.Hour: func(ctx context.Context, d *watchdog) {
			d.archives.Reset([]watch.Route{{Watch: config.Watch{Schedule: "@daily"}}})
			go d.archives.Run(ctx, watch.Chores{Glance: func(ctx context.Context, _ []watch.Route) { <-ctx.Done() }})
		},
		90 * time.Minute: func(_ context.Context, d *watchdog) {
			d.roster.running = map[digest.Digest]*activity{"job": newActivity("job", source.Package{}, zerolog.Nop(), nil)}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := &watchdog{instance: &instance{}, roster: &roster{}, archives: watch.NewTimetable()}
			d.log.Store(new(zerolog.Nop()))
			begin(t.Context(), d)
			time.Sleep(limit)
			d.answer(overview.Status{})
			assert.False(t, d.stalled, limit)
			time.Sleep(time.Second)
			d.answer(overview.Status{})
			assert.True(t, d.stalled, limit)
		})
	}
}
