package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/dists"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
)

// errandWait is how long a call is held open. The errand goes on, and the worker asks again.
const errandWait = 2 * time.Second

// running is an errand. Its reply is set when done is closed.
type running struct {
	done  chan struct{}
	reply errandReply
}

func (p *Pool) hearErrand(ctx context.Context, from handle, e errand) errandReply {
	key, _ := json.Marshal(e) // It was JSON a moment ago.
	l := p.loan(e.Token)
	if l == nil {
		return failed(errNotYours)
	}
	l.mu.Lock()
	h := l.heldBy(from)
	if h == nil {
		l.mu.Unlock()
		return failed(errNotYours)
	}
	r := h.errands[string(key)]
	if r == nil && h.roomForErrand() {
		r = &running{done: make(chan struct{})}
		h.errands[string(key)] = r
		p.chores.Go(func() {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(h.ctx, cancel)()
			r.reply = l.run(ctx, h, e.Archive)
			close(r.done)
		})
	}
	l.mu.Unlock()
	if r == nil {
		sleep(ctx, errandWait)
		return errandReply{}
	}
	select {
	case <-r.done:
		l.mu.Lock()
		defer l.mu.Unlock()
		if delete(h.errands, string(key)); ctx.Err() == nil {
			return r.reply
		}
	case <-time.After(errandWait):
	}
	return errandReply{}
}

// roomForErrand makes room, if it must, by forgetting answers that nobody has come for.
func (h *holding) roomForErrand() bool {
	for key, r := range h.errands {
		select {
		case <-r.done:
			if len(h.errands) >= maxErrands {
				delete(h.errands, key)
			}
		default:
		}
	}
	return len(h.errands) < maxErrands
}

var errNotYours = errors.New("the job is not this worker's")

func failed(err error) errandReply {
	return errandReply{Answer: new(archive.Failed(err))}
}

func (l *Loan) run(ctx context.Context, h *holding, e *archive.Errand) errandReply {
	if e == nil {
		text, err := l.brief()
		if err != nil {
			return failed(err)
		}
		p, err := h.putText(ctx, text)
		return l.sent(p, err)
	}
	answer := l.pool.archive.Run(ctx, scopeOf(l.terms.Job), *e)
	if answer.Fault != "" || e.File == nil {
		return errandReply{Answer: &answer}
	}
	info, err := os.Stat(l.pool.Blobs.Path(e.File.SHA256))
	if err != nil {
		return failed(err)
	}
	l.mu.Lock()
	h.sent += info.Size()
	total := h.sent
	l.mu.Unlock()
	if total > maxSent {
		return failed(fmt.Errorf("the job's files are past the limit of %s", humanize.IBytes(maxSent)))
	}
	p := parcel{SHA256: e.File.SHA256, Size: info.Size()}
	return l.sent(&p, h.putFile(ctx, l.pool.Blobs, p))
}

// sent has the worker ask again if the broker has only gone away, or has lost the bucket.
func (l *Loan) sent(p *parcel, err error) errandReply {
	switch {
	case err == nil:
		return errandReply{Answer: &archive.Answer{}, Parcel: p}
	case isRefusal(err):
		return failed(fmt.Errorf("the broker's object store: %w", err))
	default:
		return errandReply{}
	}
}

func scopeOf(j job.Job) (scope archive.Scope) {
	for _, release := range j.Releases() {
		scope.Suites = append(scope.Suites, release.Suite)
	}
	if j.Old != nil {
		scope.History, scope.Old, scope.OldSuite = j.Old.History, j.Old.Package, j.Old.Suite
	}
	return scope
}

// brief rewrites the order for a machine that has none of the daemon's files, and is told none of its addresses.
func (l *Loan) brief() ([]byte, error) {
	order, err := l.lender.Order()
	if err != nil {
		return nil, err
	}
	b := brief{Order: order}
	b.Order.Pair = order.Clone()
	for _, release := range b.Order.Releases() {
		b.Needs = append(b.Needs, release.Suite.Blobs()...)
		for _, file := range release.Package.Files {
			if !order.Screen || l.pool.Blobs.Has(file.SHA256) {
				b.Needs = append(b.Needs, file.SHA256)
			}
		}
		for _, deb := range slices.Concat(release.Kept, release.Debs) {
			if deb.SHA256 != "" && l.pool.Blobs.Has(deb.SHA256) {
				b.Needs = append(b.Needs, deb.SHA256)
			}
		}
		if release.Suite = release.Suite.Veiled(); release.History != nil {
			release.History = &dists.History{}
		}
		if release.Tarball != "" {
			image, err := l.pool.storeImage(release.Tarball)
			if err != nil {
				return nil, fmt.Errorf("read the chroot tarball (fix or remove chroot_tarball): %w", err)
			}
			release.Tarball, b.Needs = string(image), append(b.Needs, image)
		}
	}
	slices.Sort(b.Needs)
	b.Needs = slices.Compact(b.Needs)
	return json.Marshal(b)
}

// storeImage copies an admin's chroot tarball to the blob store, once for each time that it changes.
func (p *Pool) storeImage(path string) (digest.Digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	key := fmt.Sprint(path, info.Size(), info.ModTime())
	if known, found := p.images.Load(key); found && p.Blobs.Has(known.(digest.Digest)) {
		return known.(digest.Digest), nil
	}
	image, _, err := p.Blobs.Put(file, source.MaxSize)
	if err == nil {
		p.images.Store(key, image)
	}
	return image, err
}
