// Package config owns the daemon's configuration file. What Load returns is
// checked, and has its defaults filled in and its paths made absolute.
package config

import (
	"path"
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/job"
	"lilygate/internal/model/recipe"
	"lilygate/internal/policy/queue"
)

// The values of keys that a file leaves out.
const (
	DefaultPath           = "/etc/lilygate/lilygate.toml"
	DefaultStateDir       = "/var/lib/lilygate"
	DefaultBuildTimeout   = 6 * time.Hour
	DefaultSilenceTimeout = 150 * time.Minute
	DefaultSchedule       = "*/30 * * * *"
	DefaultDuration       = 15 * time.Minute
	DefaultDependents     = 3
)

// A value past one of these limits is a slip of the pen.
const (
	MaxCores      = 4096
	MaxScreens    = 256
	MaxSuites     = 1000
	MaxWatches    = 10_000
	MaxDependents = 1000
	MinDuration   = time.Second
	MaxDuration   = 30 * 24 * time.Hour
)

// Config is a configuration file.
type Config struct {
	// Path is the file's own. It is empty for [Default].
	Path     string
	StateDir string
	// RecipeDir holds the admin's recipes. It is empty when there are none.
	RecipeDir string
	// Total is for all campaigns together; a zero field means all there is.
	// Campaign is for each.
	Total, Campaign Resources
	Build           Build
	Budget          Budget
	// Idle is nil if corpora are not grown.
	Idle      *Idle
	Retry     queue.Retry
	Retention Retention
	Control   Control
	// MetricsListen is a host and port, if any.
	MetricsListen string
	Log           Log
	// Suites holds, by name, every suite that a watch or a base names.
	Suites  map[string]Suite
	Watches []Watch
	Gate    Gate
	Review  Review
	// Mail and Webhook are nil if the team is not told that way.
	Mail    *Mail
	Webhook *Webhook
	// Export is nil if no verdicts are signed.
	Export *Export
	// Cluster is nil when campaigns run in the daemon.
	Cluster *Cluster
}

// Flags returns the arguments that lead a command to the same state.
func (c *Config) Flags() []string {
	if c.Path == "" {
		return []string{"--state-dir", c.StateDir}
	}
	return []string{"--config", c.Path}
}

// Build limits each package build.
type Build struct {
	Timeout time.Duration
	// SilenceTimeout ends a build that prints nothing for so long.
	SilenceTimeout time.Duration
	// ReleaseTimeout limits all the builds and installations of one campaign together.
	ReleaseTimeout time.Duration
}

// Suite says where one suite of an archive is.
type Suite struct {
	Name string
	// URI has no trailing slash. Empty means the host's apt mirror.
	URI string
	// Keyring is a path. Empty means the host's keyring.
	Keyring string
	// Components is nil when the file gives none.
	Components []string
	// Base names the suite that this one is an overlay on, if any.
	Base            string
	CheckValidUntil bool
	// Tarball is the path of the admin's sbuild tarball, if any.
	Tarball string
	// Dist is the suite's name under dists/.
	Dist string
	// Buildinfo and Snapshot lead to what its packages were built with. Both have parts in braces to fill in.
	Buildinfo, Snapshot string
}

// Watch asks that sources be vetted on their way from one suite to another.
type Watch struct {
	// Sources holds names and globs, and Exclude those that it leaves out all the same.
	Sources, Exclude []string
	Shipped          string
	// Incoming is empty for a watch on upstream alone.
	Incoming string
	// Excuses, if set, is the path or URL of britney's list of candidates.
	Excuses string
	// Upstream asks for upstream's new tarballs too, and UpstreamPrivate lets
	// them, and the repository, be at a private address.
	Upstream, UpstreamPrivate bool
	Uploads                   queue.Policy
	// Ensemble adds to each recipe's.
	recipe.Ensemble
	// ScreenOnly says that no campaign follows a screen.
	ScreenOnly bool
	// MinRanShare is how much of a change's code must really run for it to pass.
	MinRanShare float64
	// Verdicts, if set, is the path or URL of another installation's signed verdicts, and VerdictsKey the path of its public key.
	Verdicts, VerdictsKey string
	// Urgent puts the watch's uploads before others.
	Urgent bool
	// Schedule is safe to give to cron.ParseStandard.
	Schedule string
	// Duration is zero if it is chosen for each change, from Budget to MaxBudget.
	Duration          time.Duration
	Budget, MaxBudget budget.Tier
	Mode              job.Mode
	// Revisions says whether to vet uploads that change only the Debian revision.
	Revisions bool
	// Repository is the address of upstream's, if tarballs are to be compared with it.
	Repository string
	// Branch, if set, is one of that repository whose commits are vetted. There is then one source.
	Branch string
	// Dependents is through how many of the watch's packages a library that they use is vetted.
	Dependents int
	// Advisory says that the gate holds none of the watch's releases.
	Advisory bool
	// GateFiles take the place of the gate's own, for this watch.
	GateFiles
}

// Route names the way from its incoming suite.
func (w Watch) Route() string {
	return w.Incoming + " -> " + w.Shipped
}

// Key names a watch on an archive, and changes when that comes to cover other packages.
func (w Watch) Key() digest.Digest {
	return w.KeyOn(w.Route())
}

// KeyOn is Key for any of its routes.
func (w Watch) KeyOn(route string) digest.Digest {
	parts := append([]string{route, w.Excuses}, w.Sources...)
	for _, glob := range w.Exclude {
		parts = append(parts, "!"+glob)
	}
	return digest.Key(parts...)
}

// Matches reports whether the watch covers a source package.
func (w Watch) Matches(source string) bool {
	matches := func(glob string) bool {
		matched, _ := path.Match(glob, source) // Load has checked the glob.
		return matched
	}
	return slices.ContainsFunc(w.Sources, matches) && !slices.ContainsFunc(w.Exclude, matches)
}
