package report

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
)

// New starts the report of a campaign that begins now.
func New(source string, release Release) Report {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // It cannot fail.
	return Report{
		Schema: Schema, ID: hex.EncodeToString(id), Source: source, New: release,
		Findings: []Finding{}, Notes: []Note{}, Targets: []Target{}, Started: now(),
	}
}

func now() time.Time {
	return time.Now().UTC().Truncate(time.Millisecond)
}

// Conclude draws the verdict from what the report holds. A finding outranks a
// failure, which outranks having found nothing.
func (r *Report) Conclude() {
	switch {
	case len(r.Findings) > 0:
		r.end(Suspicious, r.Sentence(r.Findings[0]))
	case len(r.Failures) > 0:
		r.end(Inconclusive, fmt.Sprintf("The release could not be vetted: %s.", strings.TrimSuffix(r.Failures[0].Cause, ".")))
	case r.Shipped != nil && r.skippedAll() && r.New.Commit != "" && !r.Shipped.leavesCodeUnrun():
		r.end(Unchanged, "The commit changes nothing that a target is built from or uses.")
	case r.Shipped != nil && r.skippedAll():
		r.end(r.Shipped.conclusion())
	case r.Execs() == 0:
		r.end(Inconclusive, "The release could not be vetted: the fuzzer ran nothing.")
	case r.Old == nil:
		r.end(Baseline, "There is no earlier version to compare with, so a first corpus was made.")
	case r.Change.unreached():
		r.end(Inconclusive, fmt.Sprintf("The release could not be vetted: no target reached any of its changed code in %s executions.", Count(r.Execs())))
	default:
		r.end(Clean, fmt.Sprintf("Nothing was found in %s executions, %s.", Count(r.Execs()), r.Change.share()))
	}
}

// TestSuite names the target that replays OLD's tests.
const TestSuite = "test-suite"

// skippedAll counts the test suite only if it ran some of the change, since it is replayed whatever changed.
func (r *Report) skippedAll() bool {
	return slices.ContainsFunc(r.Targets, func(t Target) bool { return t.Skipped != "" }) &&
		!slices.ContainsFunc(r.Targets, func(t Target) bool { return t.Skipped == "" && (t.Name != TestSuite || t.ChangedLinesCovered > 0) })
}

// conclusion is the verdict on a release whose every target was skipped.
func (s *Shipped) conclusion() (Verdict, string) {
	if s.Changed == 0 {
		return Unchanged, "Both versions ship the same files and maintainer scripts, but for documentation and version stamps."
	}
	what := "a shipped file"
	if len(s.Unrun) > 0 {
		what = Printable(s.Unrun[0].Path)
	}
	if s.Changed > 1 {
		what += fmt.Sprintf(" and %s more", Count(s.Changed-1))
	}
	if s.leavesCodeUnrun() {
		return Inconclusive, fmt.Sprintf("The release could not be vetted: it changes machine code that no target runs (%s); add a target to the recipe.", what)
	}
	return Clean, fmt.Sprintf("Nothing was run, because no target uses what changed: %s.", what)
}

func (s *Shipped) leavesCodeUnrun() bool {
	return slices.ContainsFunc(s.Unrun, func(f ShippedFile) bool { return f.ELF })
}

// Unsupported ends the report of a release in which there is nothing to run.
func (r *Report) Unsupported(reason string) {
	r.end(Unsupported, reason)
}

// NotBuiltHere ends the report of a release that is only for other processors.
func (r *Report) NotBuiltHere(why Failure) {
	r.Failures = append([]Failure{why}, r.Failures...)
	r.end(Unsupported, why.Cause+".")
}

func (r *Report) end(verdict Verdict, reason string) {
	r.Verdict, r.Reason, r.Finished = verdict, reason, now()
}

// Execs counts the fuzzer's executions over all targets.
func (r *Report) Execs() (execs int64) {
	for _, target := range r.Targets {
		execs += target.Execs
	}
	return execs
}

func (c *Change) unreached() bool {
	return c != nil && c.CodeLinesCovered == 0 && (c.CodeLines > 0 || c.Uncompiled)
}

func (c *Change) share() string {
	if c == nil || c.CodeLines == 0 {
		return "but no changed line became code that they could run"
	}
	return fmt.Sprintf("which ran %s of the %s changed lines of code", Count(c.CodeLinesCovered), Count(c.CodeLines))
}

// GeneralAdvice is for a failure of no known kind.
const GeneralAdvice = "Retest. If that fails too, have the admin run lilygate doctor, and read the change by hand before you accept it."

// Advice says what to do about a release that was not vetted, or "" if it was.
func (r *Report) Advice() string {
	switch {
	case r.Verdict == Unsupported && len(r.Failures) > 0:
		return r.Failures[0].Advice
	case r.Verdict == Unsupported:
		return "Write a recipe for this package, then retest. Until then, nothing has looked at its releases."
	case r.Verdict != Inconclusive:
		return ""
	case len(r.Failures) > 0:
		return cmp.Or(r.Failures[0].Advice, GeneralAdvice)
	case r.Change.unreached():
		return "Read the changed lines by hand. Or add a target that runs them to the recipe, which lilygate recipe init writes out, then retest."
	case r.Shipped != nil && r.Shipped.UnrunCount > 0:
		return "Add a target that runs those files to the recipe, then retest; or read their change by hand."
	default:
		return GeneralAdvice
	}
}

// Whole reports whether the campaign did all that it set out to do, and shows all that it saw.
func (r *Report) Whole() bool {
	return len(r.Failures) == 0 && !slices.ContainsFunc(r.Targets, func(t Target) bool { return t.CutShort }) &&
		!slices.ContainsFunc(r.Findings, func(f Finding) bool { return len(f.Also) >= MaxAlso })
}
