package cluster

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// tidy makes the broker hold what the open loans need, and nothing else. It lists
// before it looks at the loans, so that it removes nothing of one that is made meanwhile.
func (p *Pool) tidy(ctx context.Context) (answered bool, _ error) {
	if !p.link.conn.IsConnected() {
		return false, errOutOfReach
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	streams, listing := map[string]*jetstream.StreamInfo{}, p.link.js.ListStreams(ctx)
	for info := range listing.Info() {
		streams[info.Config.Name] = info
	}
	if err := listing.Err(); err != nil {
		return false, fmt.Errorf("list its streams: %w; see that JetStream is on, and that the daemon's user may use it", err)
	}
	if err := p.declare(ctx, streams); err != nil {
		return true, fmt.Errorf("make its streams: %w", err)
	}
	return true, errors.Join(p.tidyTickets(ctx), p.tidyBuckets(ctx, streams))
}

// declare makes the streams and their consumers at the start, and whenever one has gone.
func (p *Pool) declare(ctx context.Context, streams map[string]*jetstream.StreamInfo) error {
	jobs, results := streams[jobsStream], streams[resultsStream]
	select {
	case <-p.settled:
		if jobs != nil && results != nil && jobs.State.Consumers > len(campaignLines()) && results.State.Consumers > 0 {
			return nil
		}
	default:
	}
	declare := func(stream, subjects, consumer, filter string) error {
		s, err := p.link.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
			Name: stream, Subjects: []string{subjects}, Retention: jetstream.WorkQueuePolicy, MaxMsgSize: int32(callBounds.size),
		})
		if err == nil {
			_, err = s.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: consumer, FilterSubject: filter, AckWait: p.Lease, MaxAckPending: -1})
		}
		return err
	}
	err := declare(resultsStream, resultsPrefix+"*", resultsReader, "")
	for _, l := range append(campaignLines(), screenLine) {
		if err == nil {
			err = declare(jobsStream, jobsPrefix+"*.*.*", l.consumer(p.Architecture), l.subject(p.Architecture, "*"))
		}
	}
	return err
}

func (l *Loan) subject() string {
	if l.terms.Job.Screen {
		return screenLine.subject(l.pool.Architecture, l.terms.Token)
	}
	return line(l.terms.Priority).subject(l.pool.Architecture, l.terms.Token)
}

// offer publishes a loan's ticket, unless it is there. The subject says all.
func (p *Pool) offer(ctx context.Context, l *Loan) error {
	_, err := p.link.js.Publish(ctx, l.subject(), nil, jetstream.WithExpectLastSequencePerSubject(0))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
		return nil
	}
	return err
}

// tidyTickets also mends the work of a late worker, whose acknowledgement deletes a ticket that is another's.
func (p *Pool) tidyTickets(ctx context.Context) error {
	stream, err := p.link.js.Stream(ctx, jobsStream)
	if err != nil {
		return err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return err
	}
	stale := info.State.Subjects
	for _, l := range p.openLoans() {
		l.mu.Lock()
		free := l.holding == nil && !l.closed
		l.mu.Unlock()
		if free && stale[l.subject()] == 0 {
			err = errors.Join(err, p.offer(ctx, l))
		}
		delete(stale, l.subject())
	}
	for subject := range stale {
		// A worker may be acknowledging it this moment.
		if ticket, err := stream.GetLastMsgForSubject(ctx, subject); err == nil {
			_ = stream.DeleteMsg(ctx, ticket.Sequence)
		}
	}
	return err
}

// mark is a place in a bucket's stream. A bucket that is made again counts from the start.
type mark struct {
	made time.Time
	next uint64
}

func markOf(info *jetstream.StreamInfo) mark {
	return mark{made: info.Created, next: info.State.LastSeq + 1}
}

// openBucket makes a worker's bucket if need be, and returns where it stands.
func (p *Pool) openBucket(ctx context.Context, worker handle) (mark, error) {
	stream, err := p.link.js.Stream(ctx, worker.stream())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if _, err = p.link.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: worker.bucket(), TTL: parcelLife}); err == nil {
			stream, err = p.link.js.Stream(ctx, worker.stream())
		}
	}
	if err != nil {
		return mark{}, fmt.Errorf("make the bucket of %s: %w", worker, err)
	}
	return markOf(stream.CachedInfo()), nil
}

// tidyBuckets drops all that a bucket got before the oldest of its worker's jobs began.
// Unlike deleting objects by name, that leaves no markers, and no half of an upload.
func (p *Pool) tidyBuckets(ctx context.Context, streams map[string]*jetstream.StreamInfo) (err error) {
	turns := p.turns()
	for worker, marks := range turns {
		if streams[worker.stream()] == nil && len(marks) > 0 {
			_, openErr := p.openBucket(ctx, worker)
			err = errors.Join(err, openErr)
		}
	}
	for name, info := range streams {
		worker, isBucket := strings.CutPrefix(name, handle("").stream())
		marks, known := turns[handle(worker)]
		if keep := keepFrom(markOf(info), marks); isBucket && !known {
			err = errors.Join(err, p.link.js.DeleteStream(ctx, name))
		} else if isBucket && info.State.Msgs > 0 && keep > info.State.FirstSeq {
			err = errors.Join(err, p.purge(ctx, name, keep))
		}
	}
	return err
}

// turns returns where each worker's jobs began. An idle worker has an empty entry.
func (p *Pool) turns() map[handle][]mark {
	turns := map[handle][]mark{}
	p.mu.Lock()
	for who := range p.workers {
		turns[who.worker] = nil
	}
	p.mu.Unlock()
	for _, l := range p.openLoans() {
		l.mu.Lock()
		if h := l.holding; h != nil {
			turns[h.worker] = append(turns[h.worker], h.since)
		}
		l.mu.Unlock()
	}
	return turns
}

func keepFrom(now mark, turns []mark) uint64 {
	keep := now.next
	for _, since := range turns {
		if !since.made.Equal(now.made) {
			return 0
		}
		keep = min(keep, since.next)
	}
	return keep
}

func (p *Pool) purge(ctx context.Context, name string, keep uint64) error {
	stream, err := p.link.js.Stream(ctx, name)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(keep))
}
