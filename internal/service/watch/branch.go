package watch

import (
	"errors"
	"slices"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
)

// History returns all jobs of a branch, in the order of their commits.
func (r *Round) History(via Route) ([]queue.Entry, error) {
	jobs, err := r.reader.Store.JobsOf(via.Sources[0])
	jobs = slices.DeleteFunc(jobs, func(e queue.Entry) bool { return e.Route != via.Name() })
	slices.SortFunc(jobs, func(a, b queue.Entry) int { return source.Compare(a.New.Package.Version, b.New.Package.Version) })
	return jobs, err
}

// rebase makes a commit's OLD the last one before it that passed or was accepted. So
// nothing slips through in a commit that was displaced, was suspicious or did not build.
func (r *Round) rebase(via Route, j *job.Job) error {
	jobs, err := r.History(via)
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
