package daemon

import (
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/run/failpoint"
	"lilygate/internal/state/journal"
	"lilygate/internal/state/store"
)

// jobs makes the changes to the queue.
type jobs struct {
	*instance
	turns *turns
}

// enqueue offers jobs to the queue, and stops the campaigns that they displace.
func (j *jobs) enqueue(entries []queue.Entry, policy queue.Policy) (store.Admission, error) {
	admission, err := j.reader.Store.Enqueue(entries, policy)
	if err != nil {
		return store.Admission{}, err
	}
	failpoint.Pass("job: queued")
	backlog := 0
	for _, e := range admission.Added {
		if e.Priority == queue.Backlog {
			backlog++
			continue
		}
		through := ""
		if e.Through != nil {
			through = ", through " + e.Through.Package.Name
		}
		journal.Queued.In(j.logFor(e)).Msgf("%s: queued as %s, from %s%s", e.New.Package, e.Priority, e.Origin, through)
	}
	if backlog > 0 {
		log := j.logger()
		log.Info().Msgf("%s joined the backlog", report.Counted(backlog, "release"))
	}
	for _, e := range admission.Displaced {
		j.turns.withdraw(e, "a newer upload takes its place")
	}
	j.bells.dispatch.ring()
	return admission, nil
}

func (j *jobs) restart(e queue.Entry, by string) ([]queue.Entry, error) {
	e, err := j.reader.Store.Restart(e.ID, by, time.Now())
	if err != nil {
		return nil, err
	}
	journal.Queued.In(j.logFor(e)).Msgf("%s: queued again by %s", e.New.Package, by)
	j.bells.dispatch.ring()
	return []queue.Entry{e}, nil
}

// cancel returns errWithdrawn for a job that is neither waiting nor running.
func (j *jobs) cancel(id digest.Digest) (queue.Entry, error) {
	return j.reader.Store.UpdateJob(id, func(e *queue.Entry) error {
		if !e.State.Pending() {
			return errWithdrawn
		}
		e.State = queue.Cancelled
		return nil
	})
}

// supersede drops a running job that is no longer wanted.
func (j *jobs) supersede(e queue.Entry, why string) {
	j.putBack(e, func(e *queue.Entry) { e.State = queue.Superseded })
	j.turns.withdraw(e, why)
}

// putBack changes a job, unless it was withdrawn or restarted meanwhile. If even
// that cannot be stored, the job is later taken for an interrupted one.
func (j *jobs) putBack(e queue.Entry, change func(*queue.Entry)) {
	_, err := j.reader.Store.UpdateJob(e.ID, func(e *queue.Entry) error {
		if e.State == queue.Running {
			change(e)
		}
		return nil
	})
	j.Complain("put "+e.New.Package.String()+" back in the queue", err)
}
