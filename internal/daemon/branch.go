package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lilygate/internal/commit"
	"lilygate/internal/job"
	"lilygate/internal/queue"
	"lilygate/internal/review"
	"lilygate/internal/source"
	"lilygate/internal/upstream"
)

// history returns all jobs of a branch, in the order of their commits.
func (r *round) history(via route) ([]queue.Entry, error) {
	jobs, err := r.reader.Store.JobsOf(via.Sources[0])
	jobs = slices.DeleteFunc(jobs, func(e queue.Entry) bool { return e.Route != via.name() })
	slices.SortFunc(jobs, func(a, b queue.Entry) int { return source.Compare(a.New.Package.Version, b.New.Package.Version) })
	return jobs, err
}

// pollBranch queues a branch's new commits. Their versions count them, since no date of a commit's can be trusted.
func (d *Daemon) pollBranch(ctx context.Context, r *round, via route) error {
	jobs, err := r.history(via)
	if err != nil {
		return err
	}
	branch := upstream.Branch{Repository: via.repository(), Source: via.Sources[0], Name: via.Branch, Each: via.Uploads == queue.All}
	var (
		previous *job.Release
		count    int
	)
	if len(jobs) > 0 {
		previous = &job.Release{Package: jobs[len(jobs)-1].New.Package}
		number, _, _ := strings.Cut(previous.Package.Version, "+")
		count, _ = strconv.Atoi(number) // It was made below.
		branch.Seen = previous.Package.Commit.ID
	}
	commits, err := d.follow(ctx, r, via, branch)
	var entries []queue.Entry
	for i, pkg := range commits {
		count++
		pkg.Version = fmt.Sprintf("%d+g%s", count, commit.Short(pkg.Commit.ID))
		p := job.Pair{Old: previous, New: job.Release{Package: pkg}}
		if previous != nil || i == len(commits)-1 {
			entries = append(entries, via.entry(p, via.priority(pkg.Name, false), "git"))
		}
		previous = &p.New
	}
	if err == nil && entries != nil {
		_, err = d.enqueue(entries, via.Uploads)
	}
	return err
}

func (d *Daemon) follow(ctx context.Context, r *round, via route, branch upstream.Branch) (commits []source.Package, err error) {
	snapshot, err := r.snapshot(ctx, via.Shipped)
	if err != nil {
		return nil, err
	}
	bench, err := d.reader.Equip(ctx, r.Config)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, bench.Close()) }()
	base, err := bench.Workshop.Base(ctx, snapshot, r.tarball(via.Shipped))
	if err != nil {
		return nil, err
	}
	return upstream.Follow(ctx, &bench.Workshop, base, branch)
}

// rebase makes a commit's OLD the last one before it that passed or was accepted. So
// nothing slips through in a commit that was displaced, was suspicious or did not build.
func (r *round) rebase(via route, j *job.Job) error {
	jobs, err := r.history(via)
	d, dossierErr := r.reader.Store.Dossier(j.New.Package.Name)
	if err := errors.Join(err, dossierErr); err != nil || j.Old == nil {
		return err
	}
	var trusted []source.Package
	for i, e := range jobs {
		if i == 0 && e.Old != nil {
			trusted = append(trusted, e.Old.Package)
		}
		if source.Compare(e.New.Package.Version, j.New.Package.Version) >= 0 {
			break
		}
		if _, passed := d.Release(e.New.Package.Digest()).Latest(func(v review.Vetting) bool { return v.Job == e.ID && v.IsTrusted() }); passed {
			trusted = append(trusted, e.New.Package)
		}
	}
	for _, pkg := range slices.Backward(trusted) {
		if len(j.Earlier) == job.MaxEarlier || d.Distrusts(d.Release(pkg.Digest()), time.Now()) || j.Earlier == nil && !r.reader.Blobs.Has(pkg.Files[0].SHA256) {
			continue
		}
		if j.Earlier = append(j.Earlier, pkg.Digest()); len(j.Earlier) == 1 {
			j.Old.Package = pkg
		}
	}
	return nil
}
