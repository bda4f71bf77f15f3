package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"lilygate/internal/blob"
	"lilygate/internal/digest"
)

// shelf is one job's part of a worker's bucket. Files go both ways through it, named by their digests.
type shelf struct {
	*link
	worker handle
	token  string
}

func (s shelf) name(p parcel) string {
	return s.token + "/" + string(p.SHA256)
}

func (s shelf) put(ctx context.Context, p parcel, content io.Reader) error {
	bucket, err := s.js.ObjectStore(ctx, s.worker.bucket())
	if err == nil {
		_, err = bucket.Put(ctx, jetstream.ObjectMeta{Name: s.name(p)}, content)
	}
	return err
}

func (s shelf) putText(ctx context.Context, text []byte) (*parcel, error) {
	p := parcel{SHA256: digest.Of(text), Size: int64(len(text))}
	return &p, s.put(ctx, p, bytes.NewReader(text))
}

func (s shelf) putFile(ctx context.Context, blobs *blob.Store, p parcel) error {
	file, err := blobs.Open(p.SHA256)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.put(ctx, p, file)
}

func (s shelf) getText(ctx context.Context, p parcel) (text []byte, err error) {
	err = s.get(ctx, p, func(content io.Reader) (err error) {
		if text, err = io.ReadAll(io.LimitReader(content, p.Size+1)); err == nil && (int64(len(text)) != p.Size || digest.Of(text) != p.SHA256) {
			err = blob.ErrMismatch
		}
		return err
	})
	return text, err
}

func (s shelf) getFile(ctx context.Context, blobs *blob.Store, p parcel) error {
	return s.get(ctx, p, func(content io.Reader) error { return blobs.PutExact(content, p.SHA256, p.Size) })
}

func (s shelf) get(ctx context.Context, p parcel, read func(io.Reader) error) error {
	bucket, err := s.js.ObjectStore(ctx, s.worker.bucket())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the transfer stalled for %s", patience)) })
	defer stall.Stop()
	object, err := bucket.Get(unhurried{ctx}, s.name(p))
	if err == nil {
		defer object.Close()
		err = read(watched{object, stall})
	}
	if err != nil {
		return fmt.Errorf("the file %s: %w", p.SHA256.Short(), errors.Join(err, context.Cause(ctx)))
	}
	return nil
}

// unhurried has a deadline that is always a moment away. With none, nats.go gives a whole object
// only as long as one request. With a distant one, a stalled read cannot be cancelled.
type unhurried struct {
	context.Context
}

func (unhurried) Deadline() (time.Time, bool) {
	return time.Now().Add(time.Second), true
}

type watched struct {
	io.Reader
	stall *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	// Each deadline of [unhurried] ends one read, and not the transfer.
	for n == 0 && errors.Is(err, os.ErrDeadlineExceeded) {
		n, err = w.Reader.Read(p)
	}
	if n > 0 {
		w.stall.Reset(patience)
	}
	return n, err
}

// isRefusal reports whether the broker has said no, as it does when it is full, and not merely failed to answer.
func isRefusal(err error) bool {
	_, answered := errors.AsType[*jetstream.APIError](err)
	return answered && !errors.Is(err, jetstream.ErrStreamNotFound) && !errors.Is(err, jetstream.ErrJetStreamNotEnabled)
}
