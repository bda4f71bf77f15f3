package daemon

import (
	"context"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/source"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/control"
	"lilygate/internal/service/watch"
	"lilygate/internal/show/overview"
)

// enqueueCommand queues an upload that a person or an archive's tool names.
type enqueueCommand struct {
	*instance
	jobs  *jobs
	polls *archivePolls
}

// Enqueue implements [control.Service].
func (c *enqueueCommand) Enqueue(ctx context.Context, caller control.Caller, upload control.Upload) ([]overview.Job, error) {
	if err := source.CheckName(upload.Source); err != nil {
		return nil, control.Refuse("%v", err)
	}
	r := c.newRound()
	routes := r.RoutesFor(upload.Source, upload.Suite, upload.Announced)
	if len(routes) == 0 {
		if upload.Announced {
			return []overview.Job{}, nil // An archive announces every upload, watched or not.
		}
		return nil, control.Refuse(
			"no watch covers %s there; add it to a watch's sources, or compare two releases with lilygate vet", upload.Source)
	}
	logCommand(c.logger(), caller, upload.Source, "enqueue")
	var entries []queue.Entry
	for _, via := range routes {
		c.polls.glance(ctx, []watch.Route{via})
		found, err := c.enqueueVia(ctx, r, via, caller, upload)
		if upload.Announced && len(found) == 0 {
			c.polls.timetable.Expect(via) // If the archive is in mid-export, a later poll will do.
			c.polls.announced.add(upload)
		} else if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	if len(entries) == 0 && !upload.Announced {
		return nil, control.Refuse(
			"the incoming suite has no such release of %s that is newer than the shipped one", upload.Source)
	}
	return overview.Jobs(entries), nil
}

func (c *enqueueCommand) enqueueVia(
	ctx context.Context, r *watch.Round, via watch.Route, caller control.Caller, upload control.Upload,
) ([]queue.Entry, error) {
	priority := via.Priority()
	if upload.Urgent || !upload.Announced {
		priority = queue.Urgent
	}
	uploads, err := r.Uploads(ctx, via, func(name string) bool { return name == upload.Source }, upload.Version)
	if err != nil || len(uploads) == 0 {
		return nil, err
	}
	u := uploads[0]
	if u.Old != nil && u.Old.Package.Unreadable != "" {
		return nil, archive.Malformed(via.Shipped, u.Old.Package)
	}
	// The next poll queues the jobs through its users.
	if _, _, errs := c.polls.poller.Pair(ctx, r.Setup, []watch.Route{via}); errs[0] != nil {
		return nil, errs[0]
	}
	// A person who names a release wants it vetted, whatever its watch leaves out.
	if !upload.Announced {
		via.Revisions, via.ScreenOnly = true, false
	}
	var entries []queue.Entry
	for _, p := range via.Jobs(u) {
		e := via.Entry(p, priority, caller.Name)
		e.UrgentUpload = upload.Urgent
		entries = append(entries, e)
	}
	admission, err := c.jobs.enqueue(entries, via.Uploads)
	for i, e := range admission.Known {
		if e.State == queue.Cancelled && !upload.Announced && caller.Role == control.Operator && err == nil {
			admission.Known[i], err = c.jobs.restart(e, caller.Name)
		}
	}
	return append(admission.Added, admission.Known...), err
}
