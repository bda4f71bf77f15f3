package watch

import (
	"context"
	"errors"
	"time"

	"lilygate/internal/model/job"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/pair"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/state/store"
)

// lookAtShipped tells the team of held releases that are in a route's shipped suite, and records the versions there.
func (p *Poller) lookAtShipped(ctx context.Context, r *Round, via Route) error {
	rulings, err := gatefiles.Desk{State: p.Reader.State, Config: r.Config}.Ask("", "")
	if err != nil {
		return err
	}
	held := map[string][]gate.Ruling{}
	for _, ruling := range rulings {
		if via.carries(ruling.Incoming, ruling.Shipped) && ruling.HeldForItself() && !ruling.Escaped {
			held[ruling.Source] = append(held[ruling.Source], ruling)
		}
	}
	filters := r.filters(via)
	if len(held) == 0 && !filters {
		return nil
	}
	defer r.frugally()()
	shipped, err := r.Releases(ctx, via.Shipped, func(name string) bool { return held[name] != nil || filters && via.Matches(name) })
	if err != nil {
		return err
	}
	notices, err := p.Reader.Store.Alert(escapes(held, shipped))
	for _, notice := range notices {
		p.Escaped(notice)
	}
	if filters {
		err = errors.Join(err, p.recordVersions(via, shipped))
	}
	return err
}

func escapes(held map[string][]gate.Ruling, shipped []job.Release) (alarms []store.Alarm) {
	for _, release := range shipped {
		pkg := release.Package
		for _, r := range held[pkg.Name] {
			// The text of an entry that cannot be read may differ between suites.
			if pkg.Digest() == r.Release && !pkg.Extra || pkg.Unreadable != "" && pkg.Version == r.Version {
				alarms = append(alarms, store.Alarm{Candidate: r.Candidate, Notice: review.TellEscaped(r.Candidate, r.Report, r.Why, time.Now())})
			}
		}
	}
	return alarms
}

func (p *Poller) recordVersions(via Route, shipped []job.Release) error {
	distrusted, err := p.Reader.Store.Distrusted()
	if err != nil {
		return err
	}
	versions := map[string]string{}
	for name, release := range pair.Latest(shipped) {
		if _, bad := distrusted[release.Package.Digest()]; !bad && via.Matches(name) {
			versions[name] = release.Package.Version
		}
	}
	return p.Reader.Store.PutShipped(via.Key(), versions)
}
