package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/tomlfile"
)

type fileWatch struct {
	fileGateFiles
	recipe.Ensemble
	Sources         []string `toml:"sources"`
	Exclude         []string `toml:"exclude"`
	Depth           *string  `toml:"depth"`
	MinRanShare     float64  `toml:"min_ran_share"`
	Verdicts        *string  `toml:"verdicts"`
	VerdictsKey     *string  `toml:"verdicts_key"`
	Shipped         string   `toml:"shipped"`
	Incoming        string   `toml:"incoming"`
	Schedule        *string  `toml:"schedule"`
	Duration        *string  `toml:"duration"`
	Mode            *string  `toml:"mode"`
	Revisions       *bool    `toml:"vet_revisions"`
	Repository      *string  `toml:"repository"`
	Branch          *string  `toml:"branch"`
	Dependents      *int     `toml:"dependents"`
	Budget          *string  `toml:"budget"`
	MaxBudget       *string  `toml:"max_budget"`
	Uploads         *string  `toml:"uploads"`
	Urgent          bool     `toml:"urgent"`
	Advisory        bool     `toml:"advisory"`
	Excuses         *string  `toml:"excuses"`
	Upstream        bool     `toml:"upstream"`
	UpstreamPrivate bool     `toml:"upstream_private"`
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
	if given.Sources == nil && given.Excuses != nil {
		given.Sources = []string{"*"}
	}
	if len(given.Sources) == 0 {
		c.refuse(at.At("sources"), `missing; list source packages or globs, as in ["cjson", "libpng*"]`)
	}
	c.problems = append(c.problems, tomlfile.PackageGlobs(at.At("sources"), given.Sources)...)
	watch := Watch{
		Sources:         given.Sources,
		Exclude:         given.Exclude,
		Verdicts:        c.location(at.At("verdicts"), given.Verdicts),
		VerdictsKey:     c.path(at.At("verdicts_key"), given.VerdictsKey, ""),
		Shipped:         c.reference(at.At("shipped"), given.Shipped),
		Schedule:        c.schedule(at.At("schedule"), given.Schedule),
		Duration:        c.duration(at.At("duration"), given.Duration, 0),
		Budget:          word(c, at.At("budget"), given.Budget, budget.Teatime, budget.ParseTier),
		MaxBudget:       word(c, at.At("max_budget"), given.MaxBudget, budget.Bedtime, budget.ParseTier),
		Mode:            word(c, at.At("mode"), given.Mode, job.Default, job.ParseMode),
		Uploads:         word(c, at.At("uploads"), given.Uploads, queue.All, queue.ParsePolicy),
		Excuses:         c.location(at.At("excuses"), given.Excuses),
		Ensemble:        given.Ensemble,
		Urgent:          given.Urgent,
		Advisory:        given.Advisory,
		GateFiles:       c.gateFiles(at, given.fileGateFiles),
		Upstream:        given.Upstream,
		UpstreamPrivate: given.UpstreamPrivate,
		Dependents:      DefaultDependents,
		Revisions:       given.Revisions == nil || *given.Revisions,
	}
	if given.Repository != nil {
		watch.Repository = strings.TrimSpace(*given.Repository)
		if err := (job.Repository{URL: watch.Repository}).Check(); err != nil {
			c.refuse(at.At("repository"), "%w", err)
		}
	}
	watch.Branch = c.branch(at, given)
	if given.Dependents != nil {
		if watch.Dependents = *given.Dependents; watch.Dependents < 0 || watch.Dependents > MaxDependents {
			c.refuse(at.At("dependents"), "%d is not between 0, which leaves libraries unvetted, and %d", watch.Dependents, MaxDependents)
		}
	}
	c.depth(at, given, &watch)
	c.exclusions(at, watch)
	if (given.Verdicts == nil) != (given.VerdictsKey == nil) {
		c.refuse(at, "verdicts and verdicts_key go together; set both, or neither")
	}
	if given.Incoming != "" || !given.Upstream && given.Branch == nil || given.Excuses != nil {
		watch.Incoming = c.reference(at.At("incoming"), given.Incoming)
	}
	if watch.Incoming != "" && watch.Incoming == watch.Shipped {
		c.refuse(at.At("incoming"), "the same suite as shipped, so nothing would ever be vetted; name the suite that uploads arrive in")
	}
	if given.Duration != nil && (given.Budget != nil || given.MaxBudget != nil) {
		c.refuse(at.At("duration"), "it overrides the length that budget and max_budget would choose; remove one or the other")
	}
	if watch.MaxBudget != "" && watch.Budget.Longer(watch.MaxBudget) {
		c.refuse(at.At("max_budget"), "%s is shorter than the budget, %s", watch.MaxBudget, watch.Budget)
	}
	return watch
}

func (c *checker) exclusions(at tomlfile.Place, watch Watch) {
	c.problems = append(c.problems, tomlfile.PackageGlobs(at.At("exclude"), watch.Exclude)...)
	for i, name := range watch.Sources {
		if source.CheckName(name) == nil && !watch.Matches(name) {
			c.refuse(at.At("sources").Item(i), "%s is left out again by exclude; remove it from one of them", name)
		}
	}
}

func (c *checker) depth(at tomlfile.Place, given fileWatch, watch *Watch) {
	watch.MinRanShare = c.share(at.At("min_ran_share"), given.MinRanShare)
	watch.ScreenOnly = word(c, at.At("depth"), given.Depth, false, func(name string) (bool, error) {
		switch report.Depth(strings.ToLower(strings.TrimSpace(name))) {
		case report.Screen:
			return true, nil
		case report.Full:
			return false, nil
		default:
			return false, fmt.Errorf("unknown depth %.80q; choose screen or full", name)
		}
	})
	if !watch.ScreenOnly {
		return
	}
	if given.Dependents == nil {
		watch.Dependents = 0
	}
	if watch.MinRanShare > 0 || watch.Dependents > 0 || given.Upstream || given.Branch != nil {
		c.refuse(at.At("depth"), "a screen builds nothing, and min_ran_share, dependents, upstream and branch need builds; remove one or the other")
	}
}

var branchName = regexp.MustCompile(`^\w[\w./+-]{0,199}$`)

func (c *checker) branch(at tomlfile.Place, given fileWatch) string {
	if given.Branch == nil {
		return ""
	}
	name := strings.TrimPrefix(strings.TrimSpace(*given.Branch), "refs/heads/")
	switch {
	case !branchName.MatchString(name):
		c.refuse(at.At("branch"), `%.80q is not the name of a branch; write one such as "main"`, name)
	case given.Repository == nil:
		c.refuse(at.At("branch"), "it needs repository, the address of the git repository; set that too")
	case len(given.Sources) != 1 || source.CheckName(given.Sources[0]) != nil:
		c.refuse(at.At("sources"), "a branch belongs to one project; give one name, and no glob")
	}
	return name
}

// word reads one of a fixed set of names.
func word[T any](c *checker, at tomlfile.Place, given *string, otherwise T, parse func(string) (T, error)) T {
	if given == nil {
		return otherwise
	}
	value, err := parse(*given)
	if err != nil {
		c.refuse(at, "%w", err)
	}
	return value
}

// location reads a URL or a path.
func (c *checker) location(at tomlfile.Place, given *string) string {
	if given != nil && strings.Contains(*given, "://") {
		return strings.TrimSpace(*given)
	}
	return c.path(at, given, "")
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
