package archive

import (
	"fmt"
	"time"

	"lilygate/internal/blob"
)

// Sizes and counts. The comments give the largest real values known.
const (
	maxHeaderSize    = 64 << 10
	maxRedirects     = 10
	maxReleaseSize   = 16 << 20 // 300 KiB
	maxSignatureSize = 64 << 10 // 2 KiB
	maxSignatures    = 32       // 4
	maxKeyringSize   = 16 << 20 // 100 KiB
	maxAptFileSize   = 1 << 20  // a sources.list, an auth.conf, or a list of mirrors
	maxAptSources    = 4096     // in one file; 20
	maxIndexSize     = 1 << 30  // packed or unpacked; 100 MiB
	maxUnpackedSize  = 64 << 30 // with the stanzas that are too large to count in full
	maxUnpackMemory  = 256 << 20
	maxStanzas       = 1_000_000 // kept from one suite; 80,000

	// maxDepotBytes bounds what a sandbox can make one Depot download, failed tries included.
	maxDepotBytes     = 16 << 30
	maxDepotDownloads = 8 // at a time
)

// Times.
const (
	maxTries   = 4
	firstPause = 300 * time.Millisecond // it triples after each try
	// maxRetryAfter caps the wait that a mirror may ask for.
	maxRetryAfter = 20 * time.Second

	// A download ends after stallTimeout of silence. So that a trickle cannot
	// hold it either, it must also keep up minBytesPerSecond after slowStart.
	stallTimeout      = time.Minute
	slowStart         = 5 * time.Minute
	minBytesPerSecond = 8 << 10

	maxClockSkew     = 10 * time.Minute
	aptConfigTimeout = 30 * time.Second
	unpackTimeout    = 10 * time.Minute
)

// pastLimit refuses a file. No setting raises a limit, since no honest file comes near one.
func pastLimit(format string, limit int64) error {
	return fmt.Errorf("%w: the limit is %s; check where the file comes from", blob.ErrTooLarge, fmt.Sprintf(format, limit))
}
