package daemon

import (
	"context"
	"slices"

	"lilygate/internal/control"
	"lilygate/internal/job"
	"lilygate/internal/overview"
	"lilygate/internal/queue"
	"lilygate/internal/source"
)

// maxAnnounced bounds the urgent uploads that are remembered until they arrive.
const maxAnnounced = 10_000

// Enqueue implements [control.Service].
func (d *Daemon) Enqueue(ctx context.Context, caller control.Caller, upload control.Upload) ([]overview.Job, error) {
	if err := source.CheckName(upload.Source); err != nil {
		return nil, control.Refuse("%v", err)
	}
	r := d.newRound()
	routes := r.routesFor(upload)
	if len(routes) == 0 {
		if upload.Announced {
			return []overview.Job{}, nil // An archive announces every upload, watched or not.
		}
		return nil, control.Refuse("no watch covers %s there; add it to a watch's sources, or compare two releases with lilygate vet", upload.Source)
	}
	d.commanded(caller, upload.Source, "enqueue")
	var entries []queue.Entry
	for _, via := range routes {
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

// routesFor returns the routes that an upload may take.
func (s *Setup) routesFor(upload control.Upload) []route {
	routes := slices.DeleteFunc(s.routes(), func(via route) bool { return via.fromUpstream || !via.Matches(upload.Source) })
	named := slices.DeleteFunc(slices.Clone(routes), func(via route) bool {
		return via.Incoming != upload.Suite && s.Suites[via.Incoming].Dist != upload.Suite
	})
	// An archive's own name for a suite may be an alias, such as unstable for sid.
	if len(named) == 0 && (upload.Suite == "" || upload.Announced) {
		return routes
	}
	return named
}

func (d *Daemon) enqueueVia(ctx context.Context, r *round, via route, caller control.Caller, upload control.Upload) ([]queue.Entry, error) {
	priority := via.priority(upload.Source, false)
	if upload.Urgent || !upload.Announced {
		priority = queue.Urgent
	}
	pairs, err := r.pairs(ctx, via, func(name string) bool { return name == upload.Source }, func(release job.Release) bool {
		return upload.Version == "" || source.Compare(release.Package.Version, upload.Version) == 0
	})
	if err != nil || len(pairs) == 0 {
		return nil, err
	}
	through, err := r.throughPairs(ctx, via, via.Matches, func(release job.Release) bool {
		return release.Package.Digest() == pairs[0].New.Package.Digest()
	}, pairs)
	if err != nil {
		return nil, err
	}
	// A person who names a revision wants it vetted. The next poll queues the jobs through its users.
	if err := d.nominate(r, via, append(pairs, through...), nil); err != nil || upload.Announced && via.exempts(pairs[0]) {
		return nil, err
	}
	e := via.entry(pairs[0], priority, caller.Name)
	e.UrgentUpload = upload.Urgent
	admission, err := d.enqueue([]queue.Entry{e}, via.Uploads)
	if len(admission.Known) > 0 && admission.Known[0].State == queue.Cancelled && !upload.Announced && caller.Role == control.Operator {
		return d.restart(e, caller)
	}
	return append(admission.Added, admission.Known...), err
}

// expect looks out for an upload that is not in the indexes yet. This is kept in
// memory alone: after a restart, the next poll finds the upload all the same.
func (d *Daemon) expect(via route, upload control.Upload) {
	d.archives.expect(via)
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
