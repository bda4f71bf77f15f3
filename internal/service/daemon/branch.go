package daemon

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"lilygate/internal/check/tarball"
	"lilygate/internal/debian/source"
	"lilygate/internal/git"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/watch"
)

// pollBranch queues a branch's new commits. Their versions count them, since no date of a commit's can be trusted.
func (u *upstreamPolls) pollBranch(ctx context.Context, r *watch.Round, via watch.Route) error {
	jobs, err := r.History(via)
	if err != nil {
		return err
	}
	branch := tarball.Branch{
		Repository: via.GitRepository(), Source: via.Sources[0], Name: via.Branch, Each: via.Uploads == queue.All,
	}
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
	commits, err := u.follow(ctx, r, via, branch)
	var entries []queue.Entry
	for i, pkg := range commits {
		count++
		pkg.Version = fmt.Sprintf("%d+g%s", count, git.Short(pkg.Commit.ID))
		p := job.Pair{Old: previous, New: job.Release{Package: pkg}}
		if previous != nil || i == len(commits)-1 {
			entries = append(entries, via.Entry(p, via.Priority(), "git"))
		}
		previous = &p.New
	}
	if err == nil && entries != nil {
		_, err = u.jobs.enqueue(entries, via.Uploads)
	}
	return err
}

func (u *upstreamPolls) follow(
	ctx context.Context, r *watch.Round, via watch.Route, branch tarball.Branch,
) (commits []source.Package, err error) {
	snapshot, err := r.Snapshot(ctx, via.Shipped)
	if err != nil {
		return nil, err
	}
	bench, err := u.reader.Equip(ctx, r.Config)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, bench.Close()) }()
	base, err := bench.Workshop.Base(ctx, snapshot, r.Tarball(via.Shipped))
	if err != nil {
		return nil, err
	}
	return tarball.Follow(ctx, &bench.Workshop, base, branch)
}
