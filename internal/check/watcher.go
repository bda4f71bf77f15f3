package check

import (
	"time"

	"lilygate/internal/model/report"
)

// Stage is a part of a campaign.
type Stage string

// The stages, in order.
const (
	Fetching   Stage = "fetch"
	Building   Stage = "build"
	Baselining Stage = "baseline"
	Fuzzing    Stage = "fuzz"
	Locating   Stage = "locate"
)

// Watcher is told how a campaign goes, from several goroutines at once.
type Watcher interface {
	// Begin announces a step. The function that it returns is called at its end.
	Begin(stage Stage, step string) (end func())
	// Progress reports on the fuzzer that is running.
	Progress(Progress)
}

// Progress is the state of one target's fuzzing.
type Progress struct {
	Elapsed, Duration time.Duration
	Execs             int64
	Edges             int
	// ChangedLines is zero while OLD is fuzzed.
	ChangedLines, ChangedLinesCovered int
	Findings                          int
}

// Sample returns a point of a report's timeline.
func (p Progress) Sample() report.Sample {
	return report.Sample{Seconds: p.Elapsed.Round(time.Millisecond).Seconds(), Edges: p.Edges, ChangedLinesCovered: p.ChangedLinesCovered}
}

// Unwatched is a [Watcher] for when nobody looks on.
type Unwatched struct{}

// Begin does nothing.
func (Unwatched) Begin(Stage, string) func() { return func() {} }

// Progress does nothing.
func (Unwatched) Progress(Progress) {}
