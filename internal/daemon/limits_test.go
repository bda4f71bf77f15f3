package daemon

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"

	"lilygate/internal/config"
	"lilygate/internal/digest"
	"lilygate/internal/overview"
	"lilygate/internal/source"
)

func TestTheWatchdogIsLetFire(t *testing.T) {
	for limit, begin := range map[time.Duration]func(*Daemon){
		6 * time.Hour: func(d *Daemon) {
			d.archives.reset([]route{{Watch: config.Watch{Schedule: "@daily"}}})
			d.archives.take(time.Now())
		},
		90 * time.Minute: func(d *Daemon) {
			d.running = map[digest.Digest]*activity{"job": newActivity("job", source.Package{}, zerolog.Nop(), nil)}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := &Daemon{archives: newTimetable()}
			d.log.Store(new(zerolog.Nop()))
			begin(d)
			time.Sleep(limit)
			assert.False(t, d.answerWatchdog(overview.Status{}, false), limit)
			time.Sleep(time.Second)
			assert.True(t, d.answerWatchdog(overview.Status{}, false), limit)
		})
	}
}
