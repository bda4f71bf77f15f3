package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"lilygate/internal/model/report"
)

// Limits on what a worker sends. docs/limits.md lists them.
const (
	maxWorkers   = 4096
	maxNamesakes = 32
	maxSlots     = 256
	maxSteps     = 32
	maxWords     = 1000
	maxErrands   = 32       // at once, for one job
	maxCalls     = 4096     // at once, for the pool
	maxSent      = 64 << 30 // to a worker, for one job
	maxFiles     = 256
	maxFileSize  = 256 << 20
	maxFilesSize = 1 << 30
	maxReading   = 2 // results in memory at once
	maxTargets   = 1000
	maxLeads     = 1000
)

// A JSON text's values are limited too, since an empty one can take a hundred times its length in memory.
type bounds struct {
	size   int64
	values int
}

var (
	callBounds   = bounds{size: 512 << 10, values: 50_000}
	reportBounds = bounds{size: 64 << 20, values: 1_000_000}
	yieldBounds  = bounds{size: 256 << 20, values: 4_000_000}
)

func (b bounds) check(text []byte) error {
	if int64(len(text)) > b.size || bytes.Count(text, []byte(",")) > b.values {
		return fmt.Errorf("it is past the limit of %s and %s values", humanize.IBytes(uint64(b.size)), report.Count(b.values))
	}
	return nil
}

func (b bounds) decode(text []byte, into any) error {
	if err := b.check(text); err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

const (
	// patience is the longest wait for an answer, or for the next byte of a file.
	patience = 20 * time.Second
	// pause comes before another try.
	pause = 500 * time.Millisecond
	// maxTransfer bounds the reading of one result.
	maxTransfer = time.Hour
	// parcelLife ends a file in the object store that no daemon has come to clear away.
	parcelLife = 48 * time.Hour
)

// words makes a worker's text fit for a line of a log.
func words(text string) string {
	return report.OneLine(fmt.Sprintf("%.*s", maxWords, text))
}
