package cluster

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go/jetstream"

	"lilygate/internal/blob"
	"lilygate/internal/campaign"
	"lilygate/internal/state/journal"
)

// ErrGivenBack means that a worker had to stop before its campaign ended.
var ErrGivenBack = errors.New("the worker gave the job back")

// readResults passes each result to its loan until ctx ends.
func (p *Pool) readResults(ctx context.Context) {
	for ok := true; ok; ok = sleep(ctx, pause) {
		consumer, err := p.link.js.Consumer(ctx, resultsStream, resultsReader)
		for consumer != nil && ctx.Err() == nil && (err == nil || errors.Is(err, context.DeadlineExceeded)) {
			var message jetstream.Msg
			if message, err = p.nextResult(ctx, consumer); err == nil {
				p.route(message)
			}
		}
	}
}

// nextResult does not wait long, since a broker that restarts forgets who was waiting.
func (p *Pool) nextResult(ctx context.Context, consumer jetstream.Consumer) (jetstream.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, errandWait)
	defer cancel()
	batch, err := consumer.Fetch(1, jetstream.FetchContext(ctx))
	if err != nil {
		return nil, err
	}
	for message := range batch.Messages() {
		return message, nil
	}
	if batch.Error() == nil {
		return nil, context.DeadlineExceeded
	}
	return nil, batch.Error()
}

func (p *Pool) route(message jetstream.Msg) {
	from := strings.TrimPrefix(message.Subject(), resultsPrefix)
	var r receipt
	if callBounds.decode(message.Data(), &r) == nil && message.Headers().Get(protocolHeader) == Protocol {
		if l := p.loan(r.Token); l != nil && l.receive(handle(from), r, message) {
			return
		}
	}
	journal.PoolFault.In(p.logOf(words(from))).Msgf("dropped a result of %s, which has no such job: it is late, repeated or was never handed out", words(from))
	_ = message.Ack() // If it comes again, it is dropped again.
}

// receive reports whether the loan keeps the message, to acknowledge it at its end.
func (l *Loan) receive(from handle, r receipt, message jetstream.Msg) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.result != nil {
		return sequence(l.result) == sequence(message) // A slow transfer has it delivered again.
	}
	h := l.heldBy(from)
	// The subject is no proof: a worker can have the broker repeat a message of its own to any.
	if h == nil || subtle.ConstantTimeCompare([]byte(r.Key), []byte(h.key)) == 0 {
		return false
	}
	l.closed, l.result = true, message
	l.over <- ending{receipt: r, from: h}
	return true
}

func sequence(message jetstream.Msg) uint64 {
	about, err := message.Metadata()
	if err != nil {
		return 0
	}
	return about.Sequence.Stream
}

// Wait returns the job's result, checked, with its files in the blob store. Its error is
// [ErrGivenBack], a [LostError], or else a fault that may pass.
func (l *Loan) Wait(ctx context.Context) (campaign.Result, error) {
	var end ending
	select {
	case <-ctx.Done():
		return campaign.Result{}, context.Cause(ctx)
	case end = <-l.over:
	}
	switch {
	case end.err != nil:
		return campaign.Result{}, end.err
	case end.receipt.GivenBack:
		return campaign.Result{}, ErrGivenBack
	case end.receipt.Fault != "":
		return campaign.Result{}, fmt.Errorf("on %s: %s", end.from.name, words(end.receipt.Fault))
	}
	result, err := l.collect(ctx, end.from, end.receipt)
	_, ownDisk := errors.AsType[*fs.PathError](err)
	switch {
	case ctx.Err() != nil:
		return campaign.Result{}, context.Cause(ctx)
	case ownDisk:
		return campaign.Result{}, err
	case err != nil:
		return campaign.Result{}, &LostError{Worker: end.from.name, Why: "sent a result that was refused: " + words(err.Error())}
	}
	return result, nil
}

func (l *Loan) collect(ctx context.Context, from *holding, r receipt) (result campaign.Result, err error) {
	if err := r.check(l.terms.Grow); err != nil {
		return result, err
	}
	if err := l.pool.reading.Acquire(ctx, 1); err != nil {
		return result, err
	}
	defer l.pool.reading.Release(1)
	ctx, cancel := context.WithTimeoutCause(ctx, maxTransfer, fmt.Errorf("the transfer took more than the limit of %s", maxTransfer))
	defer cancel()
	read := func(what string, p *parcel, within bounds, into any) error {
		var text []byte
		err := from.persist(ctx, func() (err error) {
			text, err = from.getText(ctx, *p)
			return err
		})
		if err == nil {
			err = within.decode(text, into)
		}
		if err != nil {
			return fmt.Errorf("its %s: %w", what, err)
		}
		return nil
	}
	var y yield
	if err = read("corpora", r.Yield, yieldBounds, &y); err == nil && !l.terms.Grow {
		err = read("report", r.Report, reportBounds, &result.Report)
	}
	if err != nil {
		return result, err
	}
	if result, err = admit(l.terms, from.name, result.Report, y, r.Files); err != nil {
		return result, err
	}
	for _, file := range r.Files {
		if err == nil && !l.pool.Blobs.Has(file.SHA256) {
			err = from.persist(ctx, func() error { return from.getFile(ctx, l.pool.Blobs, file) })
		}
	}
	return result, err
}

// persist tries a transfer a few times, not counting those for which the broker is away.
func (s shelf) persist(ctx context.Context, try func() error) error {
	for tries := 3; ; {
		err := try()
		if s.conn.IsConnected() {
			tries--
		}
		if err == nil || tries == 0 || errors.Is(err, blob.ErrMismatch) || !sleep(ctx, pause) {
			return err
		}
	}
}

// check refuses what is too large before any of it is read.
func (r receipt) check(grown bool) error {
	if r.Yield == nil || r.Report == nil && !grown {
		return errors.New("it is not whole")
	}
	if len(r.Files) > maxFiles {
		return fmt.Errorf("it has more than the limit of %d files", maxFiles)
	}
	var err error
	within := func(what string, size, limit int64) {
		if err == nil && (size < 0 || size > limit) {
			err = fmt.Errorf("%s past the limit of %s", what, humanize.IBytes(uint64(limit)))
		}
	}
	if within("its corpora are", r.Yield.Size, yieldBounds.size); r.Report != nil {
		within("its report is", r.Report.Size, reportBounds.size)
	}
	var total int64
	for _, file := range r.Files {
		total += file.Size
		within("a log is", file.Size, maxFileSize)
	}
	within("its logs are", total, maxFilesSize)
	return errors.Join(err, checkDigests(r))
}
