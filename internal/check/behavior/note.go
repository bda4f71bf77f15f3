package behavior

import (
	"fmt"
	"slices"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
	"lilygate/internal/run/ptrace"
)

const (
	maxNotes = 20
	// maxHangsCompared bounds the time spent waiting for OLD to hang as well.
	maxHangsCompared = 3
)

// note keeps an observation, unless the same was made before.
func (j *judge) note(n report.Note, input []byte) {
	if len(j.notes) < maxNotes && !j.hasNote(n.Text) {
		n.Target, n.InputSHA256, n.Input = j.target.Name, digest.Of(input), input
		j.notes = append(j.notes, n)
	}
}

func (j *judge) hasNote(text string) bool {
	return slices.ContainsFunc(j.notes, func(note report.Note) bool { return note.Text == text })
}

// compareEndings notes a crash or a hang that is new in this release.
func (j *judge) compareEndings(input []byte, ending trace.Ending) error {
	text := fmt.Sprintf("The new version %s on an input that the old one gets through.", ending)
	if ending.Finished() || j.on.onOld == nil || j.hasNote(text) {
		return nil
	}
	kind := report.Crash
	if ending.TimedOut {
		if kind, j.hangsCompared = report.Hang, j.hangsCompared+1; j.hangsCompared > maxHangsCompared {
			return nil
		}
	}
	// Half the time, so that an input that is merely slow on both is no news.
	run, err := j.on.traceOld(input, ptrace.Options{Timeout: traceLimit / 2})
	if err == nil && run.Ending.Finished() {
		j.note(report.Note{Kind: kind, Text: text}, input)
	}
	return err
}
