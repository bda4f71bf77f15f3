// Package progress owns the display of a running campaign: live on a terminal,
// and as log lines elsewhere.
package progress

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"lilygate/internal/check"
	"lilygate/internal/model/report"
	"lilygate/internal/state/journal"
)

// logEvery is the time between two log lines about one fuzzer.
const logEvery = time.Minute

// Log writes a line for each step, and one a minute while fuzzing.
type Log struct {
	log zerolog.Logger

	mu     sync.Mutex
	stage  check.Stage
	step   string
	logged time.Duration
}

// NewLog returns a watcher that writes to log.
func NewLog(log zerolog.Logger) *Log {
	return &Log{log: log}
}

// Begin logs the start of a step.
func (l *Log) Begin(stage check.Stage, step string) func() {
	journal.Step.In(l.log).Str(journal.Stage, string(stage)).Msg(step)
	l.mu.Lock()
	defer l.mu.Unlock()
	if stage != check.Locating {
		l.stage, l.step, l.logged = stage, step, 0
	}
	return func() {}
}

// Progress logs the fuzzer's figures, if it is time to.
func (l *Log) Progress(p check.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p.Elapsed-l.logged >= logEvery {
		l.logged = p.Elapsed
		l.log.Info().Str(journal.Stage, string(l.stage)).Msgf("%s: %s of %s, %s", l.step, p.Elapsed.Round(time.Second), p.Duration.Round(time.Second), Figures(p))
	}
}

// Figures describes a fuzzer's speed and reach.
func Figures(p check.Progress) string {
	if p.Elapsed == 0 {
		return "trying the seeds"
	}
	parts := []string{report.Count(int64(float64(p.Execs)/max(1, p.Elapsed.Seconds()))) + " execs/s"}
	if p.ChangedLines > 0 {
		parts = append(parts, fmt.Sprintf("%s/%s changed lines", report.Count(p.ChangedLinesCovered), report.Count(p.ChangedLines)))
	} else {
		parts = append(parts, report.Count(p.Edges)+" edges")
	}
	if p.Findings > 0 {
		parts = append(parts, fmt.Sprintf("%d found", p.Findings))
	}
	return strings.Join(parts, ", ")
}
