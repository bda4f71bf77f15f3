package upstream

import "time"

// Limits on one run of uscan. A probe makes at most two.
const (
	maxRequests   = 1000 // a tunnel counts as one
	maxBytes      = 4 << 30
	maxCheckBytes = 1 << 30 // without a download; a watch on git may still clone
	maxTime       = 30 * time.Minute
	maxCheckTime  = 10 * time.Minute

	connectTimeout = 30 * time.Second
	answerTimeout  = time.Minute
	maxHeaderSize  = 64 << 10
)

// Limits on what the scripts hand back.
const (
	maxAnswerSize = 1 << 20
	maxComponents = 128
	maxNameLength = 255 // of an archive, a component or a patch
)
