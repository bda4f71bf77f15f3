package daemon

import (
	"fmt"
	"time"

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
	j.tell(journal.Queued, admission.Added, func(e queue.Entry) string {
		what := "queued"
		if e.IsScreen() {
			what = "its screen is queued"
		}
		if e.Through != nil {
			return fmt.Sprintf("%s as %s, from %s, through %s", what, e.Priority, e.Origin, e.Through.Package.Name)
		}
		return fmt.Sprintf("%s as %s, from %s", what, e.Priority, e.Origin)
	})
	j.turns.withdraw("a newer upload takes its place", admission.Displaced...)
	j.bells.dispatch.ring()
	return admission, nil
}

func (j *jobs) restart(e queue.Entry, by string) (queue.Entry, error) {
	e, err := j.reader.Store.Restart(e.ID, by, time.Now())
	if err != nil {
		return queue.Entry{}, err
	}
	journal.Queued.In(j.logFor(e)).Msgf("%s: queued again by %s", e.New.Package, by)
	j.bells.dispatch.ring()
	return e, nil
}

// supersede drops a running job that is no longer wanted.
func (j *jobs) supersede(e queue.Entry, why string) {
	j.putBack(e, func(e *queue.Entry) { e.State = queue.Superseded })
	j.turns.withdraw(why, e)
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
