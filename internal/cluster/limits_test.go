package cluster

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/archive"
	"lilygate/internal/blob"
	"lilygate/internal/corpus"
	"lilygate/internal/job"
	"lilygate/internal/overview"
	"lilygate/internal/report"
)

func TestLimitsOfAResult(t *testing.T) {
	withLogs := func(logs ...parcel) error { return receipt{Yield: &parcel{}, Files: logs}.check(true) }
	withYield := func(y yield) error {
		_, err := admit(Terms{Grow: true}, "w", report.Report{}, y, nil)
		return err
	}
	corpora := corpus.Set{}
	for i := range maxTargets + 1 {
		corpora[strconv.Itoa(i)] = corpus.Corpus{}
	}
	for want, err := range map[string]error{
		"limit of 256 files":                    withLogs(make([]parcel, maxFiles+1)...),
		"logs are past the limit of 1.0 GiB":    withLogs(append(slices.Repeat([]parcel{{Size: maxFileSize}}, 4), parcel{Size: 1})...),
		"corpora are past the limit of 256 MiB": receipt{Yield: &parcel{Size: yieldBounds.size + 1}}.check(true),
		"4,000,000 values":                      yieldBounds.check(bytes.Repeat([]byte(","), yieldBounds.values+1)),
		"limit of 1000 corpora":                 withYield(yield{Old: corpora}),
		"limit of 1000 inputs":                  withYield(yield{Referred: make([]job.Lead, maxLeads+1)}),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestLimitsOfAPool(t *testing.T) {
	p := &Pool{End: End{Log: zerolog.Nop}, changed: func() {}, workers: map[process]*presence{}}
	join := func(worker, process, slots int) error {
		name := fmt.Sprint("w", worker)
		_, err := p.hearBeat(handleOf(name), "test", beat{Name: name, Process: strconv.Itoa(process), Slots: slots, State: overview.Ready})
		return err
	}
	assert.ErrorContains(t, join(0, 0, maxSlots+1), "from 1 to 256 campaigns")
	for i := range maxWorkers {
		require.NoError(t, join(i/maxNamesakes, i, maxSlots))
		if i+1 == maxNamesakes {
			assert.ErrorContains(t, join(0, -1, 1), "32 with one name")
		}
	}
	assert.ErrorContains(t, join(maxWorkers, 0, 1), "limit of 4096 workers")

	_, err := decoded(&nats.Msg{Data: make([]byte, callBounds.size+1)}, func(b beat) (beat, error) { return b, nil })
	assert.ErrorContains(t, err, "limit of 512 KiB")
}

func TestAJobIsSentNoMoreThanItsLimit(t *testing.T) {
	blobs, err := blob.Open(t.TempDir())
	require.NoError(t, err)
	client, err := archive.NewClient(t.Context(), blobs)
	require.NoError(t, err)
	l := &Loan{pool: &Pool{End: End{Blobs: blobs}, archive: client}}
	reply := l.run(t.Context(), &holding{sent: maxSent}, &archive.Errand{File: &archive.Wanted{SHA256: store(t, blobs, "a").SHA256}})
	assert.ErrorContains(t, reply.Answer.Err(), "past the limit of 64 GiB")
}
