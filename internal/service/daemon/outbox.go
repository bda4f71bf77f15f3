package daemon

import (
	"context"
	"time"

	"lilygate/internal/model/report"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/notify"
	"lilygate/internal/state/journal"
)

// outbox tells the team.
type outbox struct {
	*instance
	courier *notify.Courier
	site    *site
}

func newOutbox(in *instance, s *site) *outbox {
	sent := func(channel string, n review.Notice) {
		journal.Notified.In(in.logAbout(n.Source, n.Version)).Str(journal.Report, n.Report).
			Msg(report.OneLine(n.Source + " " + n.Version + ": the team was told by " + channel))
	}
	return &outbox{instance: in, site: s, courier: &notify.Courier{Store: in.reader.Store, Sent: sent}}
}

func (o *outbox) deliver(ctx context.Context) (next time.Time) {
	round, err := o.courier.Deliver(ctx, o.setup().Config, o.site.Site(), time.Now())
	o.Complain("tell the team", err)
	o.metrics.notices.Set(float64(round.Left))
	return round.Next
}
