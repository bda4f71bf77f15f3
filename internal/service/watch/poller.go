package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/vet"
	"lilygate/internal/state/store"
)

// Poller keeps the gate's candidates in step with the archives. It is safe for concurrent use.
//
// A poll has two steps, so that a hold waits for nothing but the index that lists the upload.
// [Poller.Glance] holds what is new there. [Poller.Pair] reads all else, and gives each upload its jobs.
type Poller struct {
	Reader *vet.Reader
	// Changed is called when the candidates have, and Escaped when a held one is found in the shipped suite.
	Changed func()
	Escaped func(review.Notice)

	// turns holds a semaphore for each route's name, so that no poll undoes a later one.
	turns sync.Map
	// carried holds, by suite, the architectures that its mirror had at the last poll.
	carried sync.Map
}

// Glance holds the uploads in the incoming suites of some routes, which must share a name.
func (p *Poller) Glance(ctx context.Context, setup *Setup, routes []Route) (err error) {
	r := NewRound(setup, p.Reader)
	r.hasty = true
	incoming, err := r.once(ctx, routes[0].Incoming, p.Reader.ReadTop)
	if err != nil {
		return err
	}
	if _, err := r.once(ctx, routes[0].Shipped, p.lastGood); err != nil {
		return err
	}
	for _, via := range routes {
		err = errors.Join(err, p.glance(ctx, r, via, incoming.SourcesDigest()))
	}
	return err
}

// lastGood errs on the safe side: what has shipped since is held until the suite is read again.
func (p *Poller) lastGood(ctx context.Context, suite dists.Suite) (*dists.Snapshot, error) {
	last, err := p.Reader.Store.Snapshot(suite)
	if err != nil || last != nil && (last.Base == nil) == (suite.Base == nil) {
		return last, err
	}
	return p.Reader.ReadSuite(ctx, suite)
}

func (p *Poller) glance(ctx context.Context, r *Round, via Route, index digest.Digest) error {
	record, err := p.Reader.Store.Watch(via.Key())
	if err != nil || record.Glanced == index {
		return err
	}
	defer r.frugally()()
	pairs, err := r.Pairs(ctx, via, via.Matches, "")
	if err != nil {
		return err
	}
	uploads := r.territoryOf(via).candidates(uploadsOf(pairs), record.IsNew() && record.Glanced == "", record)
	if err := r.nameBinaries(ctx, via, uploads, p.Reader.Archive.DeclaredBinaries); err != nil {
		return err
	}
	defer p.Changed()
	return p.Reader.Store.Sight(via.Key(), index, uploads, time.Now())
}

// Pairing is what pairing a route has found.
type Pairing struct {
	// State names all that the uploads depend on.
	State digest.Digest
	// Uploads returns them. It has no work to do unless they were known already.
	Uploads func() ([]Upload, error)
}

// Pair reads the suites of some routes that share a name, and makes their candidates current.
// It returns the round in which it did, and for each route its findings or its error.
func (p *Poller) Pair(ctx context.Context, setup *Setup, routes []Route) (*Round, []Pairing, []error) {
	r, found, errs := NewRound(setup, p.Reader), make([]Pairing, len(routes)), make([]error, len(routes))
	entry, _ := p.turns.LoadOrStore(routes[0].Name(), semaphore.NewWeighted(1))
	turn := entry.(*semaphore.Weighted)
	if err := turn.Acquire(ctx, 1); err != nil {
		return r, found, slices.Repeat([]error{err}, len(routes))
	}
	defer turn.Release(1)
	began := time.Now().UTC()
	for i, via := range routes {
		found[i], errs[i] = p.pair(ctx, r, via, began)
	}
	return r, found, errs
}

func (p *Poller) pair(ctx context.Context, r *Round, via Route, began time.Time) (Pairing, error) {
	state, err := r.stateOf(ctx, via)
	record, storeErr := p.Reader.Store.Watch(via.Key())
	if err := errors.Join(err, storeErr); err != nil {
		return Pairing{}, err
	}
	found := Pairing{State: state, Uploads: sync.OnceValues(func() ([]Upload, error) {
		defer r.frugally()()
		uploads, err := r.Uploads(ctx, via, via.Matches, "")
		if err != nil {
			return nil, err
		}
		var own []job.Pair
		for _, u := range uploads {
			if !u.Rebuild {
				own = append(own, u.Pair)
			}
		}
		through, err := r.ThroughPairs(ctx, via, via.Matches, own)
		return append(uploads, uploadsOf(through)...), err
	})}
	if record.Nominated != state {
		if err := p.nominate(ctx, r, via, record, found, began); err != nil {
			return Pairing{}, err
		}
	}
	defer p.Changed()
	return found, p.Reader.Store.UpdateWatch(via.Key(), func(w *store.Watch) {
		w.Polled = began
		if w.Sighted.Before(began) {
			w.Nominated = state
		}
	})
}

func (p *Poller) nominate(ctx context.Context, r *Round, via Route, record store.Watch, found Pairing, began time.Time) error {
	if err := p.checkMirror(ctx, r, via.Incoming); err != nil {
		return err
	}
	uploads, err := found.Uploads()
	if err != nil {
		return err
	}
	if err := p.lookAtShipped(ctx, r, via, record, uploads); err != nil {
		return err
	}
	t := r.territoryOf(via)
	candidates := t.candidates(uploads, record.IsNew(), record)
	if err := r.nameBinaries(ctx, via, candidates, p.Reader.Archive.BinaryNames); err != nil {
		return err
	}
	return p.Reader.Store.Nominate(candidates, t.goneBy(began), time.Now())
}

// checkMirror refuses a suite that has lost the index of an architecture, whose binaries would otherwise leave the gate.
func (p *Poller) checkMirror(ctx context.Context, r *Round, suite string) error {
	snapshot, err := r.Snapshot(ctx, suite)
	if err != nil {
		return err
	}
	listed, carried, err := p.Reader.Archive.Architectures(ctx, snapshot)
	if err != nil {
		return fmt.Errorf("suite %s: %w", snapshot.Suite, err)
	}
	before, _ := p.carried.LoadOrStore(suite, carried)
	for _, architecture := range before.([]string) {
		if slices.Contains(listed, architecture) && !slices.Contains(carried, architecture) {
			return fmt.Errorf("suite %s: the mirror has lost its index for %s, and may be in mid-sync; if it was removed on purpose, restart lilygate",
				snapshot.Suite, architecture)
		}
	}
	p.carried.Store(suite, carried)
	return nil
}

// Adopt makes a configuration's watches the ones that the database knows.
func (p *Poller) Adopt(setup *Setup) error {
	scopes := map[digest.Digest]store.Scope{}
	for _, via := range setup.Routes() {
		scopes[via.Key()] = store.Scope{Route: via.Name(), Sources: via.Sources, Exclude: via.Exclude}
	}
	return p.Reader.Store.KeepWatches(scopes)
}

// Forget has the next poll pair and queue a route's releases again, though its suites have not moved.
func (p *Poller) Forget(via Route) error {
	return p.Reader.Store.UpdateWatch(via.Key(), func(w *store.Watch) {
		w.Nominated, w.Sighted = "", time.Now().UTC()
		if w.Queued != "" {
			w.Queued = partly
		}
	})
}

// stateOf names all that a route's candidates depend on. While it stays the same, a poll has no index to read.
func (r *Round) stateOf(ctx context.Context, via Route) (digest.Digest, error) {
	incoming, incomingErr := r.Snapshot(ctx, via.Incoming)
	shipped, shippedErr := r.Snapshot(ctx, via.Shipped)
	distrusted, err := r.reader.Store.Distrusted()
	if err := errors.Join(incomingErr, shippedErr, err); err != nil {
		return "", err
	}
	// Binaries come later than their source, so all of each Release file counts.
	settings := fmt.Sprint(via.Revisions, via.Dependents, via.ScreenOnly, r.filters(via))
	parts := []string{string(r.layout), settings, fmt.Sprint(slices.Sorted(maps.Keys(distrusted))), string(incoming.Release)}
	for ; shipped != nil; shipped = shipped.Base {
		parts = append(parts, string(shipped.Release))
	}
	return digest.Key(parts...), nil
}

func (s *Setup) filters(via Route) bool {
	return s.Gate.FilesOf(via.Watch).RepreproFilter != ""
}

// nameBinaries gives candidates what reprepro's FilterList needs, if there is one.
func (r *Round) nameBinaries(ctx context.Context, via Route, candidates []review.Candidate, list archive.BinaryLister) error {
	if !r.filters(via) || len(candidates) == 0 {
		return nil
	}
	incoming, err := r.Snapshot(ctx, via.Incoming)
	if err != nil {
		return err
	}
	names := make(map[string][]string, len(candidates))
	for _, c := range candidates {
		names[c.Source] = nil
	}
	err = list(ctx, incoming, names)
	for i, c := range candidates {
		candidates[i].Binaries = names[c.Source]
	}
	return err
}

// Current polls every watch on an archive at once, and returns when all their candidates are current.
func (p *Poller) Current(ctx context.Context, setup *Setup) error {
	lanes := Lanes(slices.DeleteFunc(setup.Routes(), func(via Route) bool { return via.FromUpstream }))
	faults := make([]error, len(lanes))
	var polls sync.WaitGroup
	for i, routes := range lanes {
		polls.Go(func() {
			glanceErr := p.Glance(ctx, setup, routes)
			_, _, errs := p.Pair(ctx, setup, routes)
			if err := cmp.Or(cmp.Or(errs...), glanceErr); err != nil {
				faults[i] = fmt.Errorf("watch %s: %w", routes[0].Name(), err)
			}
		})
	}
	polls.Wait()
	return errors.Join(faults...)
}

// Lanes groups routes by name, in the order of the configuration. No lane waits for another.
func Lanes(routes []Route) (lanes [][]Route) {
	places := map[string]int{}
	for _, via := range routes {
		i, known := places[via.Name()]
		if !known {
			i, places[via.Name()], lanes = len(lanes), len(lanes), append(lanes, nil)
		}
		lanes[i] = append(lanes[i], via)
	}
	return lanes
}
