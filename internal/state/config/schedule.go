package config

import (
	"strings"
	"time"

	"lilygate/internal/model/budget"
	"lilygate/internal/policy/queue"
	"lilygate/internal/tomlfile"
)

// Budget sets the lengths of campaigns.
type Budget struct {
	Durations budget.Durations
	// LongerShare and SelectiveShare are the chances that a campaign takes the
	// next tier, and that it runs in selective mode.
	LongerShare, SelectiveShare float64
}

// Idle says when an empty queue gives way to growing corpora.
type Idle struct {
	// From and Until are local times of day. If they are equal, it is always.
	From, Until time.Duration
	// Duration is the length of one run.
	Duration time.Duration
}

// Covers reports whether a moment is within the idle hours.
func (i Idle) Covers(t time.Time) bool {
	clock := timeOfDay(t)
	if i.From < i.Until {
		return i.From <= clock && clock < i.Until
	}
	return i.From <= clock || clock < i.Until
}

func timeOfDay(t time.Time) time.Duration {
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

type fileBudget struct {
	Teatime        *string `toml:"teatime"`
	Lunchtime      *string `toml:"lunchtime"`
	Bedtime        *string `toml:"bedtime"`
	LongerShare    float64 `toml:"longer_share"`
	SelectiveShare float64 `toml:"selective_share"`
}

type fileIdle struct {
	Hours    *string `toml:"hours"`
	Duration *string `toml:"duration"`
}

type fileRetry struct {
	Pause  *string `toml:"pause"`
	GiveUp *string `toml:"give_up_after"`
}

func (c *checker) budget(at tomlfile.Place, given fileBudget) Budget {
	d := budget.DefaultDurations()
	for tier, length := range map[budget.Tier]*string{budget.Teatime: given.Teatime, budget.Lunchtime: given.Lunchtime, budget.Bedtime: given.Bedtime} {
		d[tier] = c.duration(at.At(string(tier)), length, d[tier])
	}
	// Or an uploader could shorten a campaign by raising its tier.
	if d[budget.Teatime] > d[budget.Lunchtime] || d[budget.Lunchtime] > d[budget.Bedtime] {
		c.refuse(at, "teatime (%s), lunchtime (%s) and bedtime (%s) are not in rising order", d[budget.Teatime], d[budget.Lunchtime], d[budget.Bedtime])
	}
	return Budget{
		Durations:      d,
		LongerShare:    c.share(at.At("longer_share"), given.LongerShare),
		SelectiveShare: c.share(at.At("selective_share"), given.SelectiveShare),
	}
}

func (c *checker) share(at tomlfile.Place, given float64) float64 {
	if !(given >= 0 && given <= 1) {
		c.refuse(at, "%v is not a share; write one from 0 to 1, such as 0.05", given)
	}
	return given
}

func (c *checker) idle(at tomlfile.Place, given fileIdle) *Idle {
	idle := &Idle{Duration: c.duration(at.At("duration"), given.Duration, time.Hour)}
	if given.Hours == nil {
		return nil
	}
	from, until, _ := strings.Cut(strings.ReplaceAll(*given.Hours, "–", "-"), "-")
	for clock, text := range map[*time.Duration]string{&idle.From: from, &idle.Until: until} {
		t, err := time.Parse("15:04", strings.Replace(strings.TrimSpace(text), "24:00", "00:00", 1))
		if err != nil {
			c.refuse(at.At("hours"), `%.80q is not a span of the day; write one such as "22:00-06:00"`, *given.Hours)
			break
		}
		*clock = timeOfDay(t)
	}
	return idle
}

func (c *checker) retry(at tomlfile.Place, given fileRetry) queue.Retry {
	return queue.Retry{
		Pause:  c.duration(at.At("pause"), given.Pause, time.Minute),
		GiveUp: c.duration(at.At("give_up_after"), given.GiveUp, 6*time.Hour),
	}
}
