package watch_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/policy/queue"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/config"
)

// timesOf runs a timetable for a while, and returns the minutes at which each step began.
func timesOf(t *testing.T, while time.Duration, schedule string, poll func(ctx context.Context, incoming string, nth int) error) (times map[string][]int) {
	t.Helper()
	times = map[string][]int{}
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		table, start := watch.NewTimetable(), time.Now()
		note := func(what string) int {
			mu.Lock()
			defer mu.Unlock()
			times[what] = append(times[what], int(time.Since(start).Minutes()))
			return len(times[what])
		}
		table.Reset([]watch.Route{{Watch: config.Watch{Incoming: "a", Schedule: schedule}}, {Watch: config.Watch{Incoming: "b", Schedule: schedule}}})
		ctx, cancel := context.WithTimeout(t.Context(), while)
		defer cancel()
		table.Run(ctx, watch.Chores{
			Glance: func(_ context.Context, routes []watch.Route) { note("glance " + routes[0].Incoming) },
			Poll: func(ctx context.Context, routes []watch.Route) []error {
				return []error{poll(ctx, routes[0].Incoming, note("poll "+routes[0].Incoming))}
			},
			Pause: queue.Retry{Pause: time.Minute}.After,
		})
	})
	return times
}

func TestAPollIsDueAtOnceAndSoonAfterAFault(t *testing.T) {
	times := timesOf(t, 100*time.Minute, "@hourly", func(_ context.Context, incoming string, nth int) error {
		if incoming == "a" && nth <= 3 {
			return errors.New("503")
		}
		return nil
	})
	assert.Equal(t, []int{0, 1, 3, 7, 60}, times["poll a"])
	assert.Equal(t, []int{0, 60}, times["poll b"])
}

func TestAStalledPollHoldsUpNoGlanceAndNoOtherRoute(t *testing.T) {
	times := timesOf(t, 35*time.Minute, "@every 10m", func(ctx context.Context, incoming string, _ int) error {
		if incoming == "a" {
			<-ctx.Done()
		}
		return nil
	})
	each := []int{0, 10, 20, 30}
	assert.Equal(t, map[string][]int{"glance a": each, "poll a": {0}, "glance b": each, "poll b": each}, times)
}
