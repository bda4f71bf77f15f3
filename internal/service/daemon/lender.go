package daemon

import (
	"lilygate/internal/model/job"
	"lilygate/internal/policy/queue"
	"lilygate/internal/service/cluster"
	"lilygate/internal/state/journal"
)

// lender implements [cluster.Lender].
type lender struct {
	*activity
	daemon *instance
	terms  cluster.Terms
}

func (l lender) Order() (job.Order, error) {
	return orderFor(l.daemon.reader, l.activity, l.terms.Job)
}

func (l lender) Taken(worker, key string) error {
	err := l.update(func(e *queue.Entry) error {
		e.Loan.Worker, e.Loan.Key = worker, key
		return nil
	})
	if err == nil {
		l.lend(worker)
	}
	return err
}

// Lost ends the loan at the last interruption, which [vetter.conclude] then counts.
func (l lender) Lost(cause *cluster.LostError) error {
	l.lend("")
	err := l.update(func(e *queue.Entry) error {
		if e.Interruptions+1 >= queue.MaxInterruptions {
			return cause
		}
		e.Loan.Worker, e.Interruptions = "", e.Interruptions+1
		return nil
	})
	if err != nil || l.terms.Grow {
		return cause
	}
	noteLoss(l.daemon.metrics, l.activity, cause)
	return nil
}

func (l lender) update(change func(*queue.Entry) error) error {
	if l.terms.Grow {
		return nil
	}
	_, err := l.daemon.reader.Store.UpdateJob(l.id, func(e *queue.Entry) error {
		if e.Loan == nil || e.Loan.Token != l.terms.Token {
			return errWithdrawn
		}
		return change(e)
	})
	return err
}

func noteLoss(m *metrics, a *activity, cause *cluster.LostError) {
	journal.PoolFault.In(a.log).Str(journal.Worker, cause.Worker).Msgf("%s: %s", a.pkg, cause)
	m.losses.Inc()
}
