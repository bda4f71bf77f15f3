// Package plan owns the forecast of what a configuration would queue, hold and cost.
// It makes the daemon's own poll, on a copy of the database, and so changes nothing.
package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"lilygate/internal/debian/archive"
	"lilygate/internal/digest"
	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/queue"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/gatefiles"
	"lilygate/internal/service/vet"
	"lilygate/internal/service/watch"
	"lilygate/internal/state/cache"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// Plan is how the gate and the queue would stand after a poll.
type Plan struct {
	Candidates int `json:"candidates"`
	Held       int `json:"held"`
	Cost
	// ByDepth counts the candidates by how deeply they can be examined.
	ByDepth map[Depth]int `json:"by_depth"`
	// Cores is how many this machine gives to jobs.
	Cores int `json:"cores"`
	// Unknown names the sources that a watch lists, and neither of its suites has.
	Unknown  []string  `json:"unknown,omitempty"`
	Packages []Package `json:"packages"`
}

// Package is one candidate, the costliest first.
type Package struct {
	Source     string      `json:"source"`
	OldVersion string      `json:"old_version,omitempty"`
	NewVersion string      `json:"new_version"`
	Route      string      `json:"route"`
	Held       bool        `json:"held"`
	Ground     gate.Ground `json:"ground"`
	Reach
	Cost
	// Basis says where its cost comes from.
	Basis Basis `json:"basis,omitempty"`
}

// Make polls the watches on archives. Those on upstream are left out, since finding their releases takes a sandbox.
func Make(ctx context.Context, setup *watch.Setup) (_ Plan, err error) {
	dir, err := os.MkdirTemp("", "lilygate-plan-")
	if err != nil {
		return Plan{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	reader, err := openCopy(ctx, setup.StateDir, dir)
	if err != nil {
		return Plan{}, err
	}
	f := forecast{Setup: setup, reader: reader, surveyed: map[string]Package{}}
	if err := f.poll(ctx); err != nil {
		return Plan{}, err
	}
	return f.sumUp()
}

func openCopy(ctx context.Context, original, dir string) (*vet.Reader, error) {
	path := filepath.Join(original, cache.DatabaseName)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		file, err := os.Create(filepath.Join(dir, cache.DatabaseName))
		if err != nil {
			return nil, err
		}
		if err := errors.Join(store.Copy(path, file), file.Close()); err != nil {
			return nil, err
		}
	}
	state, err := statedir.Open(dir)
	if err != nil {
		return nil, err
	}
	return vet.Connect(ctx, state)
}

type forecast struct {
	*watch.Setup
	reader *vet.Reader
	// surveyed is by route and release.
	surveyed map[string]Package
	unknown  []string
}

func (f *forecast) poll(ctx context.Context) error {
	poller := &watch.Poller{Reader: f.reader, Changed: func() {}, Escaped: func(review.Notice) {}}
	here, err := archive.HostArchitecture(ctx)
	if err := errors.Join(err, poller.Adopt(f.Setup)); err != nil {
		return err
	}
	for _, routes := range watch.Lanes(slices.DeleteFunc(f.Routes(), func(via watch.Route) bool { return via.FromUpstream })) {
		r, pairings, errs := poller.Pair(ctx, f.Setup, routes)
		for i, via := range routes {
			err := errs[i]
			if err == nil {
				err = poller.Queue(ctx, r, via, pairings[i], func(batch []queue.Entry) error {
					_, err := f.reader.Store.Enqueue(batch, via.Uploads)
					return err
				})
			}
			if err == nil {
				err = f.survey(ctx, r, via, pairings[i], here)
			}
			if err != nil {
				return fmt.Errorf("watch %s: %w", via.Name(), err)
			}
		}
	}
	return nil
}

func (f *forecast) sumUp() (Plan, error) {
	pending, queueErr := f.reader.Store.Queue(math.MaxInt)
	rulings, gateErr := gatefiles.Desk{State: f.reader.State, Config: f.Config}.Ask("", "")
	past, pastErr := readHistory(f.reader.Store)
	if err := errors.Join(queueErr, gateErr, pastErr); err != nil {
		return Plan{}, err
	}
	jobs := map[digest.Digest]queue.Entry{}
	for _, e := range pending {
		jobs[e.ID] = e
	}
	plan := Plan{
		Candidates: len(rulings), ByDepth: map[Depth]int{}, Cores: f.Room.Campaigns * f.Room.CoresEach,
		Unknown: f.unknown, Packages: []Package{},
	}
	for _, r := range rulings {
		p := f.surveyed[r.Route()+string(r.Release)]
		p.Source, p.NewVersion, p.Route, p.Held, p.Ground = r.Source, r.Version, r.Route(), r.Held, r.Ground
		for _, id := range r.Jobs() {
			if e, isPending := jobs[id]; isPending {
				cost, basis := past.costOf(e, f.Setup)
				p.add(cost)
				if !e.IsScreen() || p.Basis == "" {
					p.Basis = basis
				}
			}
		}
		if p.Held {
			plan.Held++
		}
		plan.ByDepth[p.Depth]++
		plan.Packages = append(plan.Packages, p)
	}
	// Overtaken uploads are in the queue too, though not at the gate.
	for _, e := range pending {
		cost, _ := past.costOf(e, f.Setup)
		plan.add(cost)
	}
	slices.SortStableFunc(plan.Packages, func(a, b Package) int { return cmp.Compare(b.CoreHours, a.CoreHours) })
	return plan, nil
}
