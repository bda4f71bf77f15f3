package tarball

import "time"

// allowance is what one run of uscan or git may take.
type allowance struct {
	time  time.Duration
	bytes int64
}

var checking, fetching = allowance{maxCheckTime, maxCheckBytes}, allowance{maxTime, maxBytes}

// Limits on one such run. A probe makes at most two, and so does a comparison.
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
	maxCommits    = 100 // taken from a branch in one poll
	maxStrays     = 1000
	maxNameLength = 255 // of an archive, a component or a patch
)

// maxSurveyedSize is how much is read of a key, a signature or a build file.
const maxSurveyedSize = 4 << 20
