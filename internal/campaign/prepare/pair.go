// Package prepare owns the way from a job to the builds that checks read: fetching and comparing
// the sources, choosing each side's dependencies, building and installing.
package prepare

import (
	"context"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/sandbox"
)

// Pair is the two sides of a job, as far as they have been made.
type Pair struct {
	check.Builds
	// Evidence holds what came to light on the way.
	check.Evidence
	// Twins says that NEW is a commit whose build would be OLD's, and so was not made.
	Twins bool
	// Foreign says why NEW is not built for this processor, and OldForeign why OLD is not.
	Foreign, OldForeign string
	// Excused says that a library's user does not build even with the old library, and BreaksUser that only the new one stops it.
	Excused, BreaksUser bool

	job job.Job
	// older is nil for a baseline.
	older, newer *side
}

// New returns a pair of which nothing is made yet. The job must have a recipe.
func New(workshop *chroot.Workshop, j job.Job, watcher check.Watcher) *Pair {
	p := &Pair{job: j, newer: newSide(workshop, j, j.New)}
	switch {
	case j.Through != nil:
		p.older, p.newer = userOf(workshop, j, *j.Old), userOf(workshop, j, j.New)
	case j.Old != nil:
		p.older = newSide(workshop, j, *j.Old)
		if j.Old.Package.Commit == nil {
			p.older.provenance = &report.Provenance{From: report.FromSuite}
			p.older.Present = p.older.withPresentDependencies
		}
	}
	p.Builds = check.Builds{Workshop: workshop, Watcher: watcher, New: &p.newer.Side}
	if p.older != nil {
		p.Old = &p.older.Side
	}
	return p
}

func (p *Pair) sides() []*side {
	if p.older == nil {
		return []*side{p.newer}
	}
	return []*side{p.newer, p.older}
}

// Compare fetches and unpacks the sources, and finds the change.
func (p *Pair) Compare(ctx context.Context) (err error) {
	end := p.Watcher.Begin(check.Fetching, "fetching the sources of "+p.job.New.Package.Name)
	err = check.OnEach(ctx, p.sides(), (*side).fetch)
	end()
	if err != nil {
		return err
	}
	if err := check.OnEach(ctx, p.sides(), (*side).unpack); err != nil {
		return err
	}
	p.Change, err = diff.Compare(ctx, p.Workshop.Sandbox, p.Trees())
	p.Compared = err == nil
	// A compiler accepts a NUL byte in a comment, which must not take a file out of the ledger.
	p.Change.TakeAsText(func(file string) bool {
		language := lang.Identify(file, false, nil)
		return language == lang.C || language == lang.Assembly
	})
	return err
}

// MakeChroots gives each side the base system of its suite.
func (p *Pair) MakeChroots(ctx context.Context) error {
	return check.OnEach(ctx, p.sides(), (*side).makeChroot)
}

// Build makes and installs the genuine builds of compared sources, unless NEW is Foreign.
// If only OLD is, the pair has no Old afterwards.
func (p *Pair) Build(ctx context.Context) error {
	if err := p.checkArchitectures(ctx); err != nil || p.Foreign != "" {
		return err
	}
	var err error
	switch {
	case p.job.Through != nil:
		err = p.buildThrough(ctx)
	case p.AreCommits():
		err = p.buildCommits(ctx)
	default:
		err = check.OnEach(ctx, p.sides(), (*side).buildGenuine)
	}
	if err == nil {
		p.weighShortfall()
	}
	if strings.HasSuffix(p.Workshop.Tail(p.New.Subject().Genuine.Log), sandbox.LeftBehind) {
		p.Note(report.Build, "The build left processes running, which were killed.")
	}
	return err
}

// Describe tells a report what each side was built with.
func (p *Pair) Describe(r *report.Report) {
	r.New.Environment, r.Logs = p.newer.environment(), p.newer.logs("new")
	if p.older == nil {
		return
	}
	r.Old.Environment, r.Logs = p.older.environment(), append(r.Logs, p.older.logs("old")...)
	if r.Old.Environment != nil {
		r.Old.Provenance = p.older.provenance
	}
}

// Layers names those that were made from NEW's source.
func (p *Pair) Layers() []string {
	if p.newer.library != nil {
		return slices.Concat(p.newer.builds, p.newer.library.builds)
	}
	return p.newer.builds
}

// Indexes names the files of the suites from which the chroots were made.
func (p *Pair) Indexes() (indexes []digest.Digest) {
	for _, s := range p.sides() {
		indexes = append(indexes, s.Builder.Base.Indexes()...)
	}
	return indexes
}
