// Package job owns the description of a campaign: what to compare, and how
// thoroughly. A job is a plain value, so that it can be stored and sent.
package job

import (
	"time"

	"lilygate/internal/archive"
	"lilygate/internal/budget"
	"lilygate/internal/corpus"
	"lilygate/internal/digest"
	"lilygate/internal/oracle"
	"lilygate/internal/recipe"
	"lilygate/internal/source"
)

// Job is all that a campaign needs.
type Job struct {
	Pair
	Settings
	// Recipe is nil if the campaign is to find its own targets.
	Recipe *recipe.Recipe
	// Inherited holds OLD's corpora.
	Inherited corpus.Set
}

// Pair is a release and the one that it is compared with.
type Pair struct {
	// Old is nil for a package with no earlier version.
	Old *Release `json:"old"`
	New Release  `json:"new"`
}

// ID names the pair by the content of both sources, never by their versions.
func (p Pair) ID() digest.Digest {
	var older digest.Digest
	if p.Old != nil {
		older = p.Old.Package.Digest()
	}
	return digest.Key(string(older), string(p.New.Package.Digest()))
}

// Release is a source package, and where it is built.
type Release struct {
	Package source.Package `json:"package"`
	// Suite supplies the chroots.
	Suite *archive.Snapshot `json:"suite"`
	// Depth says how many bases below Suite the package itself was found.
	Depth int `json:"depth,omitempty"`
	// Tarball, if set, is the admin's sbuild image of the suite.
	Tarball string `json:"tarball,omitempty"`
}

// Home returns the suite that holds the package's files, unless they came from
// a local .dsc.
func (r Release) Home() *archive.Snapshot {
	home := r.Suite
	for depth := 0; depth < r.Depth && home.Base != nil; depth++ {
		home = home.Base
	}
	return home
}

// Settings says how thoroughly to vet.
type Settings struct {
	Mode oracle.Mode `json:"mode"`
	// Duration is the time spent fuzzing NEW, over all targets.
	Duration time.Duration `json:"duration"`
	// Budget, if set, chooses the duration once the change is known.
	Budget *budget.Policy `json:"budget,omitempty"`
	Cores  int            `json:"cores"`
	// FailFast ends the campaign at the first finding.
	FailFast bool `json:"fail_fast,omitempty"`
	// Ensemble adds to the recipe's.
	recipe.Ensemble
}
