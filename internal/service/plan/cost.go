package plan

import (
	"cmp"
	"time"

	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/store"
)

// What a job takes where there is no history. docs/measurements.md has the method.
const (
	usualScreen = 33 * time.Second
	// usualBuilds is the CPU time of a campaign, but for its fuzzing and forcing.
	usualBuilds = 10 * time.Minute
	// leastHistory is how many sources it takes for their mean to speak for others.
	leastHistory = 10
)

// Cost is that of some pending jobs. A campaign counts with all the cores that it is given.
type Cost struct {
	Screens   int `json:"screens"`
	Campaigns int `json:"campaigns"`
	// ScreenCoreHours is the screens' part of CoreHours.
	CoreHours       float64 `json:"core_hours"`
	ScreenCoreHours float64 `json:"screen_core_hours"`
}

func (c *Cost) add(other Cost) {
	c.Screens += other.Screens
	c.Campaigns += other.Campaigns
	c.CoreHours += other.CoreHours
	c.ScreenCoreHours += other.ScreenCoreHours
}

// Basis is where a cost comes from.
type Basis string

const (
	// OwnHistory is the last such job of the same source.
	OwnHistory Basis = "source"
	// AllHistory is the mean of this installation's last job of each source.
	AllHistory Basis = "installation"
	// NoHistory is lilygate's own estimate.
	NoHistory Basis = "estimate"
)

// history holds what it knows of screens, and of campaigns.
type history struct {
	screens, campaigns lengths
}

// lengths holds each source's last job of one kind, and the sum of their seconds.
type lengths struct {
	last map[string]review.Vetting
	sum  float64
}

func readHistory(database *store.Store) (*history, error) {
	h := &history{screens: lengths{last: map[string]review.Vetting{}}, campaigns: lengths{last: map[string]review.Vetting{}}}
	return h, database.EachRelease(func(source string, release review.Release) {
		for _, v := range release.Vettings {
			l := h.of(v.Screen)
			if was := l.last[source]; v.Seconds > 0 && !v.Manual && !v.Imported && !v.Outage && v.Filed.After(was.Filed) {
				l.last[source], l.sum = v, l.sum+v.Seconds-was.Seconds
			}
		}
	})
}

func (h *history) of(isScreen bool) *lengths {
	if isScreen {
		return &h.screens
	}
	return &h.campaigns
}

func (h *history) costOf(e queue.Entry, setup *watch.Setup) (Cost, Basis) {
	via, _ := setup.RouteOf(e.Route, e.Watched())
	cores, l := float64(setup.Campaign.Cores), h.of(e.IsScreen())
	// Forcing has a third of the fuzzer's time.
	fuzzing := cmp.Or(via.Duration, setup.Budget.Durations[via.Budget]) * 4 / 3
	seconds, basis := usualBuilds.Seconds()+cores*fuzzing.Seconds(), NoHistory
	if e.IsScreen() {
		cores, seconds = 1, usualScreen.Seconds()
	}
	if own, known := l.last[e.Source()]; known {
		seconds, basis = cores*own.Seconds, OwnHistory
	} else if len(l.last) >= leastHistory {
		seconds, basis = cores*l.sum/float64(len(l.last)), AllHistory
	}
	hours := seconds / time.Hour.Seconds()
	if e.IsScreen() {
		return Cost{Screens: 1, CoreHours: hours, ScreenCoreHours: hours}, basis
	}
	return Cost{Campaigns: 1, CoreHours: hours}, basis
}
