package campaign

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
func (j *judge) note(kind report.Kind, input []byte, text string) {
	if len(j.notes) < maxNotes && !j.hasNote(text) {
		j.notes = append(j.notes, report.Note{
			Kind: kind, Target: j.target.Name, Text: text, InputSHA256: digest.Of(input), Input: input,
		})
	}
}

func (j *judge) hasNote(text string) bool {
	return slices.ContainsFunc(j.notes, func(note report.Note) bool { return note.Text == text })
}

// compareEndings notes a crash or a hang that is new in this release.
func (j *judge) compareEndings(input []byte, ending trace.Ending) error {
	text := fmt.Sprintf("The new version %s on an input that the old one gets through.", ending)
	if ending.Finished() || j.onOld == nil || j.hasNote(text) {
		return nil
	}
	kind := report.Crash
	if ending.TimedOut {
		if kind, j.hangsCompared = report.Hang, j.hangsCompared+1; j.hangsCompared > maxHangsCompared {
			return nil
		}
	}
	// Half the time, so that an input that is merely slow on both is no news.
	run, err := j.traceOld(input, ptrace.Options{Timeout: traceLimit / 2})
	if err == nil && run.Ending.Finished() {
		j.note(kind, input, text)
	}
	return err
}

func (c *campaign) remark(kind report.Kind, format string, args ...any) {
	c.result.Report.Notes = append(c.result.Report.Notes, report.Note{Kind: kind, Text: fmt.Sprintf(format, args...)})
}
