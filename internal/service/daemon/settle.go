package daemon

import (
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"lilygate/internal/campaign"
	"lilygate/internal/check"
	"lilygate/internal/model/report"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/run/failpoint"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/journal"
)

// settler files the report of an attempt, or has the job tried again.
type settler struct {
	*instance
	jobs     *jobs
	archives *watch.Timetable
	// postponed is told of each temporary error.
	postponed func(error)
}

// retryOrSettle handles an error that is not the release's. One that lasts gets a report, once, and
// the job is tried again for as long as the gate waits for it.
func (s *settler) retryOrSettle(a *attempt, result campaign.Result) {
	e := a.entry
	dossier, err := s.reader.Store.Dossier(e.Source())
	awaits := func(c review.Candidate) bool { return slices.Contains(c.Jobs(), e.ID) }
	awaited := err != nil || slices.ContainsFunc(dossier.Candidates, awaits)
	switch {
	case e.Outage && !awaited:
		s.jobs.supersede(e, "it has left the gate, and is not tried again")
	case e.Outage || !a.setup.Retry.Lasting(e, time.Now()):
		s.postpone(a, result.Passing)
	case awaited:
		s.settle(a, result, vet.Retried)
	default:
		s.settle(a, result, vet.Queued)
	}
}

// settle files the report.
func (s *settler) settle(a *attempt, result campaign.Result, origin vet.Origin) {
	failpoint.Pass("job: about to be filed")
	if err := s.reader.File(a.job, result, origin); err != nil {
		s.postpone(a, fmt.Errorf("store the report: %w", err))
		return
	}
	failpoint.Pass("job: filed")
	if origin == vet.Retried {
		s.postpone(a, result.Passing)
	} else {
		s.jobs.turns.forget(a.id)
	}
	r := result.Report
	if r.Verdict == report.Suspicious {
		s.archives.Hasten(r.Source) // It may have been some other pair's OLD.
	}
	s.bells.changed()
	s.metrics.concluded(r)
	event := journal.Concluded
	event.Level = levelOf(r.Verdict)
	event.In(a.log).Str(journal.Verdict, string(r.Verdict)).Str(journal.Report, r.ID).
		Msgf("%s: %s. %s", a.pkg, r.Verdict, report.OneLine(r.Account()))
}

func levelOf(verdict report.Verdict) zerolog.Level {
	if verdict == report.Suspicious || verdict == report.Inconclusive {
		return zerolog.WarnLevel
	}
	return zerolog.InfoLevel
}

func (s *settler) postpone(a *attempt, fault error) {
	cause, retry := report.OneLine(fault.Error()), a.setup.Retry
	s.crowd.log(journal.Postponed, a.entry, fmt.Sprintf("%s; trying again in %s", cause, retry.After(a.entry.Faults+1)))
	s.metrics.faults.Inc()
	if check.IsDiskFull(fault) {
		s.bells.diskFull.ring()
	}
	s.postponed(fmt.Errorf("%s: %w", a.pkg, fault))
	s.jobs.putBack(a.entry, func(e *queue.Entry) { retry.Postpone(e, cause, time.Now().UTC()) })
}
