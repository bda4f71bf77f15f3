package config

import (
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"lilygate/internal/oracle"
	"lilygate/internal/tomlfile"
)

type fileWatch struct {
	Sources   []string `toml:"sources"`
	Shipped   string   `toml:"shipped"`
	Incoming  string   `toml:"incoming"`
	Schedule  *string  `toml:"schedule"`
	Duration  *string  `toml:"duration"`
	Mode      *string  `toml:"mode"`
	Revisions *bool    `toml:"vet_revisions"`
}

func (c *checker) watches(at tomlfile.Place, given []fileWatch) []Watch {
	if len(given) > MaxWatches {
		c.refuse(at.Item(MaxWatches), "more than the limit of %d watches; list several sources in each", MaxWatches)
		return nil
	}
	var watches []Watch
	for i, each := range given {
		watches = append(watches, c.watch(at.Item(i), each))
	}
	return watches
}

func (c *checker) watch(at tomlfile.Place, given fileWatch) Watch {
	if len(given.Sources) == 0 {
		c.refuse(at.At("sources"), `missing; list source packages or globs, as in ["cjson", "libpng*"]`)
	}
	c.problems = append(c.problems, tomlfile.PackageGlobs(at.At("sources"), given.Sources)...)
	watch := Watch{
		Sources:   given.Sources,
		Shipped:   c.reference(at.At("shipped"), given.Shipped),
		Incoming:  c.reference(at.At("incoming"), given.Incoming),
		Schedule:  c.schedule(at.At("schedule"), given.Schedule),
		Duration:  c.duration(at.At("duration"), given.Duration, DefaultDuration),
		Mode:      oracle.Default,
		Revisions: given.Revisions == nil || *given.Revisions,
	}
	if watch.Incoming != "" && watch.Incoming == watch.Shipped {
		c.refuse(at.At("incoming"), "the same suite as shipped, so nothing would ever be vetted; name the suite that uploads arrive in")
	}
	if given.Mode != nil {
		var err error
		if watch.Mode, err = oracle.ParseMode(*given.Mode); err != nil {
			c.refuse(at.At("mode"), "%w", err)
		}
	}
	return watch
}

func (c *checker) schedule(at tomlfile.Place, given *string) string {
	if given == nil {
		return DefaultSchedule
	}
	fields := strings.Fields(*given)
	for i, field := range fields {
		// The name of a time zone is the one part whose letter case matters.
		if !strings.Contains(field, "=") {
			fields[i] = strings.ToLower(field)
		}
	}
	spec := strings.Join(fields, " ")
	if err := checkSchedule(spec); err != nil {
		c.refuse(at, `%.80q: %w; write five cron fields such as "*/30 * * * *", or "@hourly" or "@every 10m"`, *given, err)
	}
	return spec
}

// beforeLeapDay starts the search for a schedule's first run. cron looks five
// years ahead, so from here it meets every date that exists.
var beforeLeapDay = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// checkSchedule also refuses what the cron library panics on or lets through.
func checkSchedule(spec string) error {
	if strings.Contains(spec, "=") && !strings.Contains(spec, " ") {
		return errors.New("a time zone alone is no schedule")
	}
	schedule, err := cron.ParseStandard(spec)
	if err != nil {
		return err
	}
	if _, every, ok := strings.Cut(spec, "@every "); ok {
		if interval, err := time.ParseDuration(every); err != nil || interval < MinDuration {
			return errors.New("the interval is under a second")
		}
	}
	if schedule.Next(beforeLeapDay).IsZero() {
		return errors.New("that time never comes")
	}
	return nil
}
