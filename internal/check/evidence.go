package check

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
)

// MaxFindings is the most that one check, or one target, reports. A reviewer needs no more.
const MaxFindings = 10

// Evidence is what a check has to say.
type Evidence struct {
	Findings []report.Finding
	Notes    []report.Note
	Failures []report.Failure
	Rows     ledger.Rows
	// Features holds the lines that were seen to act only behind a documented option.
	Features []change.Line
	// Temporary is set if a failure is not the package's doing, and may be gone at a later try.
	Temporary error
}

// Add takes in another check's.
func (e *Evidence) Add(other Evidence) {
	e.Findings = append(e.Findings, other.Findings...)
	e.Notes = append(e.Notes, other.Notes...)
	e.Failures = append(e.Failures, other.Failures...)
	e.Rows.Add(other.Rows)
	e.Features = append(e.Features, other.Features...)
	e.Temporary = cmp.Or(other.Temporary, e.Temporary)
}

// Note keeps an observation that does not bear on the verdict.
func (e *Evidence) Note(kind report.Kind, format string, args ...any) {
	e.Notes = append(e.Notes, report.Note{Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// Fail records err, unless it is nil. The target is empty if it concerns the whole campaign.
func (e *Evidence) Fail(target string, err error) {
	if err == nil {
		return
	}
	if IsTemporary(err) {
		e.Temporary = err
	}
	failure := report.Failure{Target: target, Cause: report.OneLine(err.Error()), Advice: advice(target, err)}
	if step, ok := errors.AsType[*chroot.StepError](err); ok {
		failure.Log, failure.Tail = step.Log, step.Tail
	}
	e.Failures = append(e.Failures, failure)
}

// SetAside is for a step that may fail without bearing on the verdict. But stalling it, or flooding it, must not switch it off.
func (e *Evidence) SetAside(what string, err error) {
	if IsPastLimit(err) {
		e.Fail("", err)
	} else {
		e.NoteFailure("", what, err)
	}
}

// NoteFailure keeps err, unless it is nil, as a failure that does not bear on the verdict.
func (e *Evidence) NoteFailure(target, what string, err error) {
	if err != nil {
		text := fmt.Sprintf("%s was set aside: %s.", what, report.OneLine(err.Error()))
		e.Notes = append(e.Notes, report.Note{Kind: report.SetAside, Target: target, Text: text})
	}
}

// SecondsSince is for [report.Finding.SecondsToFind], which is never zero.
func SecondsSince(start time.Time) float64 {
	return max(time.Millisecond, time.Since(start).Round(time.Millisecond)).Seconds()
}
