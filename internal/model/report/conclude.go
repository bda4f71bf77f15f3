package report

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"lilygate/internal/model/ledger"
)

// New starts the report of a campaign that begins now.
func New(source string, release Release) Report {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // It cannot fail.
	return Report{
		Schema: Schema, ID: hex.EncodeToString(id), Source: source, New: release, Depth: Full,
		Findings: []Finding{}, Notes: []Note{}, Targets: []Target{}, Started: now(),
	}
}

func now() time.Time {
	return time.Now().UTC().Truncate(time.Millisecond)
}

// Conclude ends a report with its ledger. It puts the best proof first, and draws the verdict.
func (r *Report) Conclude(summary ledger.Summary) {
	r.Ledger, r.Examined = &summary, new(summary.Examined())
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return a.Evidence.strength() - b.Evidence.strength() })
	r.Verdict = Decide(r.Grounds())
	r.Reason, r.Finished = strings.TrimSpace(r.reason()+" "+r.NotBuilt), now()
}

// Grounds returns what a concluded report's verdict must follow from.
func (r *Report) Grounds() Grounds {
	return Grounds{Findings: len(r.Findings), Failures: len(r.Failures), Ledger: *r.Ledger, First: r.Old == nil, Same: r.isSame()}
}

func (r *Report) isSame() bool {
	switch s := r.Shipped; {
	case s == nil || r.Change != nil && r.Change.Elsewhere > 0:
		return false
	case r.Depth == Screen:
		return s.Changed == 0
	case r.New.Commit != "":
		// Of a commit, only its targets are asked.
		return r.skippedAll() && !slices.ContainsFunc(s.Unrun, func(f ShippedFile) bool { return f.ELF })
	default:
		return r.skippedAll() && s.Changed == 0
	}
}

func (r *Report) reason() string {
	switch r.Verdict {
	case Suspicious:
		return r.Sentence(r.Findings[0])
	case Inconclusive:
		return fmt.Sprintf("The release could not be vetted: %s.", strings.TrimSuffix(r.Failures[0].Cause, "."))
	case Unsupported:
		return "Not all of the release could be examined: " + r.gaps() + "."
	case Baseline:
		return "There is no earlier version to compare with, so this one is the baseline."
	case Unchanged:
		if r.New.Commit != "" {
			return "The commit changes nothing that a target is built from or uses."
		}
		return "Both versions ship the same files and maintainer scripts, but for documentation and version stamps."
	default:
		return r.whyClean()
	}
}

func (r *Report) gaps() string {
	gaps := r.Ledger.Gaps
	if len(gaps) == 0 {
		return "its ledger has gaps"
	}
	first := Printable(gaps[0].Path + " " + gaps[0].Reason)
	if len(gaps) > 1 {
		return first + ", and other files are unexamined too"
	}
	return first
}

func (r *Report) whyClean() string {
	const screened = "Reading it shows no grave capability that the old version lacked."
	switch c := r.Change; {
	case r.Depth == Screen:
		return "The release was only screened, and not built or fuzzed. " + screened
	case r.Execs() == 0 && r.Examined.Ran+r.Examined.Forced > 0:
		return "Nothing was fuzzed, and nothing was found in the changed lines that were run or forced. " + screened
	case r.Execs() == 0:
		return "No target uses what changed, so it was only screened. " + screened
	case c == nil || c.CodeLinesCovered == 0:
		return fmt.Sprintf("Nothing was found in %s executions, but they ran no changed line: the change was only screened.", Count(r.Execs()))
	default:
		ran := fmt.Sprintf("Nothing was found in %s executions, which ran %s of the %s executable lines that changed",
			Count(r.Execs()), Count(c.CodeLinesCovered), Count(c.CodeLines))
		if r.Examined.Screened == 0 {
			return ran + "."
		}
		return ran + ", with " + Counted(r.Examined.Screened, "line") + " only screened."
	}
}

// Extent says how much of the change ran, and how much was only screened. It is empty if the report does not know.
func (r *Report) Extent() string {
	if r.Ledger == nil || r.Examined == nil || r.Examined.Total() == 0 {
		return ""
	}
	e, unit := r.Examined, "changed line"
	if r.Ledger.Lines == nil {
		unit = "changed file"
	}
	parts := []string{Count(e.Ran) + " ran"}
	if e.Forced > 0 {
		parts = append(parts, Count(e.Forced)+" forced")
	}
	parts = append(parts, Count(e.Screened)+" only screened", Count(e.Inert)+" inert", Count(e.Unexamined)+" unexamined")
	extent := Counted(e.Total(), unit) + ": " + strings.Join(parts, ", ")
	// Every line may be accounted for, and what the build made of them not.
	if files := r.Ledger.Files.Unexamined; r.Ledger.Lines != nil && files > 0 {
		extent += "; " + Counted(files, "shipped file") + " unexamined"
	}
	return extent
}

// Account is the reason with the extent, for wherever a verdict is told in one line.
func (r *Report) Account() string {
	if extent := r.Extent(); extent != "" {
		return r.Reason + " " + extent + "."
	}
	return r.Reason
}

// TestSuite names the target that replays OLD's tests.
const TestSuite = "test-suite"

// skippedAll counts the test suite only if it ran some of the change, since it is replayed whatever changed.
func (r *Report) skippedAll() bool {
	return slices.ContainsFunc(r.Targets, func(t Target) bool { return t.Skipped != "" }) &&
		!slices.ContainsFunc(r.Targets, func(t Target) bool { return t.Skipped == "" && (t.Name != TestSuite || t.ChangedLinesCovered > 0) })
}

// Execs counts the fuzzer's executions over all targets.
func (r *Report) Execs() (execs int64) {
	for _, target := range r.Targets {
		execs += target.Execs
	}
	return execs
}

// GeneralAdvice is for a failure of no known kind.
const GeneralAdvice = "Retest. If that fails too, have the admin run lilygate doctor, and read the change by hand before you accept it."

// Advice says what to do about a release that was not vetted, or "" if it was.
func (r *Report) Advice() string {
	switch {
	case r.Verdict != Inconclusive && r.Verdict != Unsupported:
		return ""
	case len(r.Failures) > 0:
		return cmp.Or(r.Failures[0].Advice, GeneralAdvice)
	case r.Ledger == nil:
		return "Retest, which also reads the code that no target runs."
	default:
		return "Read the change to those files by hand."
	}
}

// Whole reports whether the campaign did all that it set out to do, and shows all that it saw.
func (r *Report) Whole() bool {
	return len(r.Failures) == 0 && !r.Ledger.HasNewForm() && !slices.ContainsFunc(r.Targets, func(t Target) bool { return t.CutShort }) &&
		!slices.ContainsFunc(r.Findings, func(f Finding) bool { return len(f.Also) >= MaxAlso })
}
