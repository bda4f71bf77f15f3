package vet

import (
	"fmt"
	"slices"

	"lilygate/internal/campaign"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/model/report"
	"lilygate/internal/state/store"
)

// Origin says whose a job is.
type Origin int

const (
	// Manual is a job that someone runs by hand.
	Manual Origin = iota
	// Queued is one of the daemon's, which its report settles.
	Queued
	// Retried is one of the daemon's that stays in the queue, since its report only tells of an outage.
	Retried
	// Vouched is one of the daemon's that another installation's signed verdict settles.
	Vouched
)

// File stores a campaign's result.
func (r *Reader) File(j job.Job, result campaign.Result, origin Origin) error {
	outcome := store.Outcome{
		Case:   store.Case{Pair: j.Pair, Settings: j.Settings},
		Report: result.Report, Old: result.Old, New: result.New, Builds: result.Builds,
		Queued: origin != Manual, Again: origin == Retried, Outage: result.Passing != nil,
		Imported: origin == Vouched, BreaksUser: result.BreaksUser, Excused: result.Excused,
	}
	if result.Recipe != nil {
		var err error
		if outcome.Case.Recipe, err = r.Blobs.PutJSON(result.Recipe); err != nil {
			return fmt.Errorf("store the recipe: %w", err)
		}
	}
	files, debs := evidenceOf(outcome.Case, result)
	outcome.Files, outcome.Debs = r.present(files), r.present(debs)
	return r.Store.File(outcome)
}

// evidenceOf names what a report holds on to: its sources, recipe and logs, and
// the .debs of its environments, which mirrors drop. A suspicious one also holds
// the indexes from which its chroots can be made again.
func evidenceOf(c store.Case, result campaign.Result) (files, debs []digest.Digest) {
	r := result.Report
	files = append(r.Files(), c.Recipe)
	// A screen comes for each upload and each late binary, and what it passes is in the archive.
	if c.Built != "" && r.Verdict != report.Suspicious {
		return files, nil
	}
	sources, environment := c.New.Package.Files, r.New.Environment
	if c.Old != nil {
		sources, environment = slices.Concat(sources, c.Old.Package.Files), slices.Concat(environment, r.Old.Environment)
	}
	if c.Through != nil {
		sources = slices.Concat(sources, c.Through.Package.Files)
	}
	for _, release := range []*job.Release{c.Old, &c.New} {
		for i := 0; release != nil && i < len(release.Debs); i++ {
			files = append(files, release.Debs[i].SHA256)
		}
	}
	for _, file := range sources {
		files = append(files, file.SHA256)
	}
	if r.Verdict == report.Suspicious {
		files = append(files, result.Indexes...)
	}
	for _, dependency := range environment {
		debs = append(debs, dependency.SHA256)
	}
	return files, debs
}

// present keeps the names of files that are stored, each once. A record must
// name no other: a download may have failed, or a chroot come from a tarball.
func (r *Reader) present(names []digest.Digest) []digest.Digest {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name digest.Digest) bool { return name == "" || !r.Blobs.Has(name) })
}
