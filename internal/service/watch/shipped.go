package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/pair"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/state/store"
)

// lookAtShipped records what has reached a route's shipped suite, and the versions there. It tells the team of what was held.
// uploads are those that wait now, and that are not yet at the gate.
func (p *Poller) lookAtShipped(ctx context.Context, r *Round, via Route, record store.Watch, uploads []Upload) error {
	desk, t := gatefiles.Desk{State: p.Reader.State, Config: r.Config}, r.territoryOf(via)
	rulings, err := desk.Ask("", "")
	top, readErr := r.Snapshot(ctx, via.Shipped)
	if err := errors.Join(err, readErr); err != nil {
		return err
	}
	atGate := map[string][]gate.Ruling{}
	for _, ruling := range rulings {
		if via.carries(ruling.Incoming, ruling.Shipped) && t.owns(ruling.Watched()) && !ruling.Escaped {
			atGate[ruling.Source] = append(atGate[ruling.Source], ruling)
		}
	}
	arrived, err := p.arrivedRebuilds(ctx, top, atGate, uploads)
	if err != nil {
		return err
	}
	var (
		contents store.Contents
		index    digest.Digest
	)
	for _, layer := range top.Chain() {
		index = digest.Key(string(index), string(layer.SourcesDigest()))
	}
	if index != record.Contents || r.filters(via) {
		defer r.frugally()()
		shipped, err := r.Releases(ctx, via.Shipped, func(name string) bool { return atGate[name] != nil || via.Matches(name) })
		if err != nil {
			return err
		}
		if r.filters(via) {
			if err := p.recordVersions(via, shipped); err != nil {
				return err
			}
		}
		var sources []gate.Ruling
		if sources, contents, err = p.arrivedSources(desk, t, atGate, shipped); err != nil {
			return err
		}
		arrived = append(arrived, sources...)
	}
	notices, err := p.Reader.Store.Alert(escapes(arrived))
	for _, notice := range notices {
		p.Escaped(notice)
	}
	if err != nil || arrived == nil && contents == nil {
		return err
	}
	return p.Reader.Store.Migrate(arrived, via.Key(), index, contents, time.Now())
}

// arrivedRebuilds returns those that no longer wait as they did, and of which the shipped suite has a binary package.
func (p *Poller) arrivedRebuilds(
	ctx context.Context, shipped *dists.Snapshot, atGate map[string][]gate.Ruling, uploads []Upload,
) (arrived []gate.Ruling, _ error) {
	waits := map[digest.Digest]bool{}
	for _, u := range uploads {
		waits[u.New.Package.Digest()] = true
	}
	left, sources := map[string]gate.Ruling{}, map[digest.Digest]string{}
	for name, rulings := range atGate {
		i := slices.IndexFunc(rulings, func(r gate.Ruling) bool { return r.Rebuild && !waits[r.Release] })
		if i < 0 {
			continue
		}
		jobs, err := p.Reader.Store.JobsOf(name)
		if err != nil {
			return nil, err
		}
		if j := slices.IndexFunc(jobs, func(e queue.Entry) bool { return e.ID == rulings[i].Job }); j >= 0 {
			left[name] = rulings[i]
			for _, deb := range jobs[j].New.Package.Files {
				sources[deb.SHA256] = name
			}
		}
	}
	if len(left) == 0 {
		return nil, nil
	}
	err := p.Reader.Archive.EachBinary(ctx, shipped, archive.Named(slices.Collect(maps.Keys(left))...), func(name string, b archive.Binary) {
		if _, isDue := left[name]; isDue && sources[b.SHA256] == name {
			arrived = append(arrived, left[name])
			delete(left, name)
		}
	})
	return arrived, archive.BarInstaller(err)
}

// arrivedSources returns the ruling on each release that is new in the shipped suite, which may have come and gone between two polls.
func (p *Poller) arrivedSources(
	desk gatefiles.Desk, t territory, atGate map[string][]gate.Ruling, shipped []job.Release,
) (arrived []gate.Ruling, _ store.Contents, _ error) {
	before, err := p.Reader.Store.Contents(t.via.Key())
	if err != nil {
		return nil, nil, err
	}
	contents, latest := store.Contents{}, pair.Latest(shipped)
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		pkg := latest[name].Package
		if pkg.Extra {
			continue
		}
		if t.via.Matches(name) {
			contents[name] = pkg.Digest()
		}
		// The text of an entry that cannot be read may differ between suites.
		isIt := func(r gate.Ruling) bool {
			return r.Release == pkg.Digest() || pkg.Unreadable != "" && r.Version == pkg.Version
		}
		if i := slices.IndexFunc(atGate[name], isIt); i >= 0 && before[name] != pkg.Digest() {
			arrived = append(arrived, atGate[name][i])
		} else if before != nil && t.owns(name) && before[name] != contents[name] {
			known, err := desk.Ask(name, pkg.Version)
			if err != nil {
				return nil, nil, err
			}
			ruling := gate.Ruling{Ground: gate.Unseen}
			if i := slices.IndexFunc(known, isIt); i >= 0 {
				ruling = known[i]
			}
			ruling.Candidate = review.Candidate{
				Source: name, Version: pkg.Version, Release: pkg.Digest(), Incoming: t.via.Incoming, Shipped: t.via.Shipped,
			}
			arrived = append(arrived, ruling)
		}
	}
	return arrived, contents, nil
}

func escapes(arrived []gate.Ruling) (alarms []store.Alarm) {
	for _, r := range arrived {
		if r.HeldForItself() {
			alarms = append(alarms, store.Alarm{Candidate: r.Candidate, Notice: review.TellEscaped(r.Candidate, r.Report, r.Why, time.Now())})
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
