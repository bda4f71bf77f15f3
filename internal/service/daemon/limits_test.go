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
	for limit, begin := range map[time.Duration]func(context.Context, *Daemon){
		6 * time.Hour: func(ctx context.Context, d *Daemon) {
			d.archives.Reset([]watch.Route{{Watch: config.Watch{Schedule: "@daily"}}})
			go d.archives.Run(ctx, watch.Chores{Glance: func(ctx context.Context, _ []watch.Route) { <-ctx.Done() }})
		},
		90 * time.Minute: func(_ context.Context, d *Daemon) {
			d.running = map[digest.Digest]*activity{"job": newActivity("job", source.Package{}, zerolog.Nop(), nil)}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := &Daemon{archives: watch.NewTimetable()}
			d.log.Store(new(zerolog.Nop()))
			begin(t.Context(), d)
			time.Sleep(limit)
			assert.False(t, d.answerWatchdog(overview.Status{}, false), limit)
			time.Sleep(time.Second)
			assert.True(t, d.answerWatchdog(overview.Status{}, false), limit)
		})
	}
}
