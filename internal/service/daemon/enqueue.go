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

// maxAnnounced bounds the urgent uploads that are remembered until they arrive.
const maxAnnounced = 10_000

// Enqueue implements [control.Service].
func (d *Daemon) Enqueue(ctx context.Context, caller control.Caller, upload control.Upload) ([]overview.Job, error) {
	if err := source.CheckName(upload.Source); err != nil {
		return nil, control.Refuse("%v", err)
	}
	r := d.newRound()
	routes := r.RoutesFor(upload.Source, upload.Suite, upload.Announced)
	if len(routes) == 0 {
		if upload.Announced {
			return []overview.Job{}, nil // An archive announces every upload, watched or not.
		}
		return nil, control.Refuse("no watch covers %s there; add it to a watch's sources, or compare two releases with lilygate vet", upload.Source)
	}
	d.commanded(caller, upload.Source, "enqueue")
	var entries []queue.Entry
	for _, via := range routes {
		d.glance(ctx, []watch.Route{via})
		found, err := d.enqueueVia(ctx, r, via, caller, upload)
		if upload.Announced && len(found) == 0 {
			d.expect(via, upload) // If the archive is in mid-export, a later poll will do.
		} else if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	if len(entries) == 0 && !upload.Announced {
		return nil, control.Refuse("the incoming suite has no such release of %s that is newer than the shipped one", upload.Source)
	}
	return overview.Jobs(entries), nil
}

func (d *Daemon) enqueueVia(ctx context.Context, r *watch.Round, via watch.Route, caller control.Caller, upload control.Upload) ([]queue.Entry, error) {
	priority := via.Priority(upload.Source, false)
	if upload.Urgent || !upload.Announced {
		priority = queue.Urgent
	}
	pairs, err := r.Pairs(ctx, via, func(name string) bool { return name == upload.Source }, upload.Version)
	if err != nil || len(pairs) == 0 {
		return nil, err
	}
	if older := pairs[0].Old; older != nil && older.Package.Unreadable != "" {
		return nil, archive.Malformed(via.Shipped, older.Package)
	}
	// The next poll queues the jobs through its users. A person who names a revision wants it vetted.
	if _, _, errs := d.poller.Pair(ctx, r.Setup, []watch.Route{via}); errs[0] != nil || upload.Announced && via.Exempts(pairs[0]) {
		return nil, errs[0]
	}
	e := via.Entry(pairs[0], priority, caller.Name)
	e.UrgentUpload = upload.Urgent
	admission, err := d.enqueue([]queue.Entry{e}, via.Uploads)
	if len(admission.Known) > 0 && admission.Known[0].State == queue.Cancelled && !upload.Announced && caller.Role == control.Operator {
		return d.restart(e, caller)
	}
	return append(admission.Added, admission.Known...), err
}

// expect looks out for an upload that is not in the indexes yet. This is kept in
// memory alone: after a restart, the next poll finds the upload all the same.
func (d *Daemon) expect(via watch.Route, upload control.Upload) {
	d.archives.Expect(via)
	d.mu.Lock()
	defer d.mu.Unlock()
	if upload.Urgent && len(d.urgent) < maxAnnounced {
		d.urgent[upload.Source] = upload.Version
	}
}

// applyAnnouncement gives a job the urgency with which its upload was announced.
func (d *Daemon) applyAnnouncement(e *queue.Entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if version, announced := d.urgent[e.Source()]; announced && source.Compare(version, e.New.Package.Version) == 0 {
		e.Priority, e.UrgentUpload = queue.Urgent, true
		delete(d.urgent, e.Source())
	}
}
