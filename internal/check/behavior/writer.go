package behavior

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/corpus"
	"lilygate/internal/run/probe"
	"lilygate/internal/run/ptrace"
)

// At most maxWriters of a corpus's inputs are run for what they make OLD write, and for no longer than writingTime.
const maxWriters, writingTime = 32, time.Second

// writtenBy returns what OLD's own writer makes in a harness, as far as that begins as a seed does. It is well formed, and may have
// records that the seeds lack.
func (k *Task) writtenBy(ctx context.Context, t *target) (samples [][]byte, err error) {
	var heads [][]byte
	for _, seed := range t.Seeds {
		// Zeros are everywhere in memory.
		if head := seed[:min(len(seed), headSize-1)]; len(head) == headSize-1 && bytes.Count(head, []byte{0}) < 2 {
			heads = append(heads, head)
		}
	}
	if t.older.Feed != ptrace.Harness || t.HasToolchain() || heads == nil {
		return nil, nil
	}
	older, err := probe.NewCoverage(ctx, k.Workshop.Sandbox, t.older, change.Change{}, false)
	if err != nil {
		return nil, fmt.Errorf("run the old version's writer: %w", err)
	}
	defer func() { err = errors.Join(err, older.Close()) }()
	inputs, heads := t.seeds(), corpus.Distinct(heads)
	count, until := min(len(inputs), maxWriters), time.Now().Add(writingTime)
	for i := 0; i < count && (i == 0 || time.Now().Before(until)); i++ {
		pieces, err := older.Written(inputs[i*len(inputs)/count], heads[:min(len(heads), maxWriters)], traceLimit)
		if err != nil {
			return nil, fmt.Errorf("run the old version's writer: %w", err)
		}
		for _, piece := range pieces {
			// A last field may have ended in zeros.
			samples = append(samples, piece, slices.Concat(piece, make([]byte, 3)))
		}
	}
	return samples, nil
}
