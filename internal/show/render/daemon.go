package render

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/show/overview"
)

// Jobs writes jobs, or if there are none, what that means.
func (p Printer) Jobs(jobs []overview.Job, none string) error {
	if len(jobs) == 0 {
		return p.Result(jobs, none)
	}
	rows := make([][]string, len(jobs))
	for i, j := range jobs {
		note := "from " + j.Origin
		switch {
		case j.State == queue.Done:
			note = "report " + j.Report
		case j.State == queue.Waiting && j.Fault != "":
			note = fmt.Sprintf("next try %s: %s", when(j.NotBefore), j.Fault)
		}
		if j.Through != "" {
			note = "through " + j.Through + ", " + note
		}
		versions := cmp.Or(j.OldVersion, "(none)") + " -> " + j.NewVersion
		rows[i] = []string{j.ID.Short(), string(j.State), string(j.Priority), string(j.Depth), j.Source, versions, when(j.Enqueued), note}
	}
	return p.Table(jobs, "JOB\tSTATE\tPRIORITY\tDEPTH\tSOURCE\tVERSIONS\tQUEUED\tNOTE", rows)
}

// Status writes what the daemon is doing.
func (p Printer) Status(s overview.Status) error {
	if p.Format == JSON {
		return WriteJSON(p.Out, s)
	}
	var running, watches [][]string
	for _, c := range s.Running {
		stage := c.Stage
		if c.Worker != "" {
			stage += " on " + c.Worker
		}
		running = append(running, []string{cmp.Or(c.Job.Short(), "(idle run)"), c.Source, c.Version, when(c.Began), stage, cmp.Or(c.Figures, c.Step)})
	}
	for _, w := range s.Watches {
		next, result := when(w.NextPoll), cmp.Or(w.Fault, w.Warning, "ok")
		if w.NextPoll.Before(time.Now()) {
			next = "now"
		}
		if w.LastPoll.IsZero() {
			result = "none yet"
		}
		watches = append(watches, []string{w.Name, when(w.LastPoll), next, result})
	}
	return p.text(func(t *text) {
		t.line("lilygate %s, started %s: %s", s.Version, when(s.Started), t.styled(bold, s.Summary))
		if s.GateFault != "" {
			t.line("%s", t.styled(red, s.GateFault))
		}
		if len(running) > 0 {
			t.table("\nJOB\tSOURCE\tVERSION\tBEGAN\tSTAGE\tNOW", running)
		}
		if s.Pool != nil {
			t.pool(*s.Pool)
		}
		if len(watches) > 0 {
			t.table("\nWATCH\tLAST POLL\tNEXT POLL\tRESULT", watches)
		}
	})
}

func (t *text) pool(pool overview.Pool) {
	if pool.Fault != "" {
		t.line("%s", t.styled(red, "The broker is failing: "+pool.Fault))
	}
	var workers [][]string
	for _, w := range pool.Workers {
		workers = append(workers, []string{w.Name, w.Version, w.Architecture, fmt.Sprintf("%d of %d", w.Busy, w.Slots), cmp.Or(w.Fault, string(w.State))})
	}
	if len(workers) > 0 {
		t.table("\nWORKER\tVERSION\tARCHITECTURE\tRUNNING\tSTATE", workers)
	}
}

// when gives the date of a moment that is not within the hour, since "1 day from now" may be 47 hours.
func when(moment time.Time) string {
	switch {
	case moment.IsZero():
		return "never"
	case time.Since(moment).Abs() < time.Hour:
		return humanize.Time(moment)
	default:
		return moment.UTC().Format(review.Minute)
	}
}
