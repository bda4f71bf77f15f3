package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"lilygate/internal/check"
	"lilygate/internal/debian/archive"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
)

// Assignment is a job that a worker has taken. It watches the campaign for the daemon.
type Assignment struct {
	shelf
	member *Member
	key    string
	ticket jetstream.Msg
	// held ends when the job is no longer the worker's, and working also when it is to be given back.
	held, working context.Context
	forget, stop  context.CancelCauseFunc
	// cutOff says that an errand has had to wait for the broker or the daemon.
	cutOff atomic.Bool

	mu    sync.Mutex
	news  news
	steps int
}

func (m *Member) newAssignment(ctx context.Context, token, key string, ticket jetstream.Msg) *Assignment {
	a := &Assignment{shelf: shelf{m.link, m.handle, token}, member: m, key: key, ticket: ticket}
	a.held, a.forget = context.WithCancelCause(ctx)
	a.working, a.stop = context.WithCancelCause(a.held)
	return a
}

// Begin implements [check.Watcher].
func (a *Assignment) Begin(stage check.Stage, what string) func() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.steps++
	begun := step{Number: a.steps, Stage: stage, What: what}
	if a.news.Steps = append(a.news.Steps, begun); stage != check.Locating {
		a.news.Progress = check.Progress{}
	}
	ring(a.member.news)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.news.Steps = slices.DeleteFunc(a.news.Steps, func(s step) bool { return s == begun })
	}
}

// Progress implements [check.Watcher].
func (a *Assignment) Progress(p check.Progress) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.news.Progress = p
}

func (a *Assignment) latest() news {
	a.mu.Lock()
	defer a.mu.Unlock()
	return news{Screen: a.news.Screen, Steps: slices.Clone(a.news.Steps), Progress: a.news.Progress}
}

// Order gets the order, and the files of it that the blob store lacks.
func (a *Assignment) Order(ctx context.Context) (job.Order, error) {
	var text []byte
	err := a.ask(ctx, nil, func(p parcel) (err error) {
		text, err = a.getText(ctx, p)
		return err
	}).Err()
	var b brief
	if err == nil {
		err = errors.Join(json.Unmarshal(text, &b), checkDigests(b.Needs))
	}
	if err != nil {
		return job.Order{}, err
	}
	const atOnce = 4
	fetching, ctx := errgroup.WithContext(ctx)
	fetching.SetLimit(atOnce)
	for _, file := range b.Needs {
		if !a.member.Blobs.Has(file) {
			fetching.Go(func() error { return a.Relay(ctx, archive.Errand{File: &archive.Wanted{SHA256: file}}).Err() })
		}
	}
	for _, release := range b.Order.Releases() {
		if release.Tarball != "" {
			release.Tarball = a.member.Blobs.Path(digest.Digest(release.Tarball))
		}
	}
	return b.Order, fetching.Wait()
}

// Relay is an [archive.Relay].
func (a *Assignment) Relay(ctx context.Context, e archive.Errand) archive.Answer {
	return a.ask(ctx, &e, func(p parcel) error {
		return a.getFile(ctx, a.member.Blobs, parcel{SHA256: e.File.SHA256, Size: p.Size})
	})
}

// ask has the daemon run an errand, and waits for as long as it or the broker is away.
func (a *Assignment) ask(ctx context.Context, e *archive.Errand, take func(parcel) error) archive.Answer {
	const maxTransfers = 5
	for transfers := 0; ; {
		var reply errandReply
		err := a.member.call(ctx, errandWait+2*a.member.beatEvery(), errandVerb, errand{Token: a.token, Archive: e}, &reply)
		if err == nil && reply.Parcel != nil {
			err = take(*reply.Parcel)
			transfers++
		}
		_, ownDisk := errors.AsType[*fs.PathError](err)
		switch {
		case err == nil && reply.Answer != nil:
			return *reply.Answer
		case err != nil && (ownDisk || transfers == maxTransfers || errors.Is(err, ErrRefused)):
			return archive.Failed(err)
		case err != nil && ctx.Err() == nil:
			a.cutOff.Store(true)
		}
		if !sleep(ctx, pause/5) {
			return archive.Failed(context.Cause(ctx))
		}
	}
}
