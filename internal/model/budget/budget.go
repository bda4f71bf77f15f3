// Package budget owns the choice of how long to fuzz. It is pure.
//
// The admin sets the least budget. Everything else that counts is the
// uploader's to choose, so it can only add to that.
package budget

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"lilygate/internal/model/change"
)

// Tier is a length of campaign, named for the break that it fits in.
type Tier string

// The tiers.
const (
	Teatime   Tier = "teatime"
	Lunchtime Tier = "lunchtime"
	Bedtime   Tier = "bedtime"
)

var tiers = []Tier{Teatime, Lunchtime, Bedtime}

// ParseTier reads a tier's name in any letter case.
func ParseTier(name string) (Tier, error) {
	if tier := Tier(strings.ToLower(strings.TrimSpace(name))); slices.Contains(tiers, tier) {
		return tier, nil
	}
	return "", fmt.Errorf("unknown budget %q; choose teatime, lunchtime or bedtime", name)
}

// Longer reports whether t is a longer tier than other.
func (t Tier) Longer(other Tier) bool {
	return slices.Index(tiers, t) > slices.Index(tiers, other)
}

// Next returns the tier above t, or t if it is the longest.
func (t Tier) Next() Tier {
	return tiers[min(slices.Index(tiers, t)+1, len(tiers)-1)]
}

// Durations gives each tier its length.
type Durations map[Tier]time.Duration

// DefaultDurations returns the lengths that the tiers have unless the admin sets others.
func DefaultDurations() Durations {
	return Durations{Teatime: 15 * time.Minute, Lunchtime: time.Hour, Bedtime: 8 * time.Hour}
}

// Policy is the admin's part of the choice.
type Policy struct {
	Durations Durations `json:"durations"`
	Least     Tier      `json:"least"`
	Most      Tier      `json:"most"`
	// Surprise takes one tier more than the change calls for.
	Surprise bool `json:"surprise,omitempty"`
	// Urgent is set when the upload's .changes file says so.
	Urgent bool `json:"urgent,omitempty"`
}

// Facts is the uploader's part.
type Facts struct {
	// Lines counts the changed lines of text.
	Lines int
	// BinaryFiles and BuildFiles count the changed files that are not text, and
	// those that steer the build.
	BinaryFiles, BuildFiles int
	// Urgent uploads migrate sooner, so fewer people have seen them by then.
	Urgent bool
}

// Sizes of change, in lines, that call for a longer tier.
const (
	largeChange = 5_000
	hugeChange  = 100_000
)

// Choose returns the tier for a change, and why it is that one.
func (p Policy) Choose(f Facts) (Tier, string) {
	tier, why := p.Least, "the watch's budget"
	for _, reason := range []struct {
		holds bool
		tier  Tier
		why   string
	}{
		{f.Lines >= hugeChange, Bedtime, "the change is huge"},
		{f.Lines >= largeChange, Lunchtime, "the change is large"},
		{f.BinaryFiles > 0 && f.BuildFiles > 0, Lunchtime, "binary files changed along with the build"},
		{f.Urgent || p.Urgent, Lunchtime, "the upload is urgent"},
	} {
		if reason.holds && reason.tier.Longer(tier) {
			tier, why = reason.tier, reason.why
		}
	}
	if p.Surprise && p.Most.Longer(tier) {
		return tier.Next(), "drawn at random for a longer run"
	}
	if tier.Longer(p.Most) {
		tier = p.Most
	}
	return tier, why
}

var urgency = regexp.MustCompile(`(?i)(^|[;,]\s*urgency\s*=)\s*(high|emergency|critical)($|[\s,])`)

// IsUrgent reads an Urgency field, or the first line of a changelog entry.
func IsUrgent(text string) bool {
	return urgency.MatchString(text)
}

var buildFile = regexp.MustCompile(`(^|/)(configure(\.ac)?|(GNU)?[Mm]akefile(\.\w+)?|CMakeLists\.txt|meson\.build|debian/rules)$|\.(m4|cmake|mk)$`)

// SteersBuild reports whether a file of a source tree is part of its build system.
func SteersBuild(path string) bool {
	return buildFile.MatchString(path)
}

// FactsOf takes a change, and the first line of its changelog.
func FactsOf(c change.Change, heading string) Facts {
	facts := Facts{Lines: c.Lines, BinaryFiles: len(c.Binary), Urgent: IsUrgent(heading)}
	for file := range c.Ranges {
		if SteersBuild(file) {
			facts.BuildFiles++
		}
	}
	return facts
}
