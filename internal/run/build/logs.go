package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

// maxJoinedLog is out of reach: the log of each stage was bounded when it was written.
const maxJoinedLog = math.MaxInt32

// logged is a layer's note that names logs in the blob store. An empty name stands for none.
type logged interface {
	logs() []digest.Digest
}

func (o outcome) logs() []digest.Digest       { return []digest.Digest{o.Log, o.Refusal} }
func (o replayOutcome) logs() []digest.Digest { return []digest.Digest{o.Log} }

// cachedWithLogs is [cached] for a step whose logs a later report may name. The blob store is
// cleared out on its own, so the layer encloses a copy of each, from which a lost one is put back.
func cachedWithLogs[Note logged](
	ctx context.Context, b Builder, key digest.Digest, fill func(sandbox.Layer) (Note, error),
) (sandbox.Layer, Note, error) {
	layer, note, err := cached(ctx, b, key, func(layer sandbox.Layer) (Note, error) {
		note, err := fill(layer)
		for _, log := range note.logs() {
			if err == nil && log != "" {
				err = b.enclose(layer, log)
			}
		}
		return note, err
	})
	for _, log := range note.logs() {
		if err == nil && log != "" && !b.Workshop.Blobs.Has(log) {
			err = b.putBack(layer, log)
		}
	}
	return layer, note, err
}

func (b Builder) enclose(layer sandbox.Layer, log digest.Digest) error {
	from, err := b.Workshop.Blobs.Open(log)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.Create(layer.Enclosure(log))
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func (b Builder) putBack(layer sandbox.Layer, log digest.Digest) error {
	from, err := os.Open(layer.Enclosure(log))
	if err != nil {
		return fmt.Errorf("read the log of a cached build: %w", err)
	}
	defer from.Close()
	_, _, err = b.Workshop.Blobs.Put(from, maxJoinedLog)
	return err
}
