// Package report owns what a campaign concludes, and its JSON form.
//
// Every string that describes a package (file names, source lines, arguments,
// logs) is that package's own text. Whoever shows one must keep it text.
package report

import (
	"cmp"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/ledger"
)

// Schema is the version of the JSON form. Fields are only ever added.
const Schema = 1

// Report is the outcome of one campaign.
type Report struct {
	Schema int    `json:"schema"`
	ID     string `json:"id"`
	Source string `json:"source"`
	// Old is nil when there is no earlier version.
	Old     *Release `json:"old"`
	New     Release  `json:"new"`
	Verdict Verdict  `json:"verdict"`
	// Through is set if the source was vetted as a library, with the targets of a package that uses it.
	Through *User `json:"through,omitempty"`
	// Reason is one sentence for a person.
	Reason string `json:"reason"`
	Depth  Depth  `json:"depth"`
	// Examined counts the changed lines where the source was read, and otherwise the changed files that ship.
	// It and Ledger are nil in a report that is older than ledgers.
	Examined *ledger.Counts  `json:"examined,omitempty"`
	Ledger   *ledger.Summary `json:"ledger,omitempty"`
	// Annotated names, in the blob store, the whole change with each line's status. Package annotate has its form.
	Annotated digest.Digest `json:"annotated,omitempty"`
	// Capabilities compares what the two versions' code can do, as far as it was read.
	Capabilities []CapabilityRow `json:"capabilities,omitempty"`
	// NotBuilt says why a release that was to be built was only screened.
	NotBuilt string `json:"not_built,omitempty"`
	// Findings holds only what makes the verdict suspicious.
	Findings []Finding `json:"findings"`
	Notes    []Note    `json:"notes"`
	Targets  []Target  `json:"targets"`
	// Change is nil if the campaign did not get as far as comparing the sources.
	Change *Change `json:"change,omitempty"`
	// Shipped is nil if the campaign did not get as far as building both versions.
	Shipped *Shipped `json:"shipped,omitempty"`
	// Repository is nil unless upstream's is known, and could be compared.
	Repository *Repository `json:"repository,omitempty"`
	// Failures holds what kept the campaign from vetting all that it meant to.
	Failures []Failure `json:"failures,omitempty"`
	Logs     []Log     `json:"logs,omitempty"`

	Mode string `json:"mode"`
	// Budget says which tier set the campaign's length, and why, if one did.
	Budget string `json:"budget,omitempty"`
	Recipe string `json:"recipe,omitempty"`
	// Trimmed says that a recipe's script made the builds that were judged.
	Trimmed bool `json:"trimmed,omitempty"`
	// Worker names the one that ran the campaign, unless the daemon or a command did.
	Worker   string    `json:"worker,omitempty"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished"`
}

// Depth says how far a campaign went.
type Depth string

const (
	// Screen reads the archive's own binaries and the sources, and builds nothing.
	Screen Depth = "screen"
	// Full also builds both versions, and runs them.
	Full Depth = "full"
)

// Complete fills in what follows from a stored report that is older than these fields.
func (r *Report) Complete() {
	r.Depth = cmp.Or(r.Depth, Full)
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.Lineage != nil {
			f.Evidence = cmp.Or(f.Evidence, ByBuild)
		}
		f.Evidence = cmp.Or(f.Evidence, ByInput)
	}
}

// Release is one side of the comparison.
type Release struct {
	Version string        `json:"version"`
	Suite   string        `json:"suite"`
	Digest  digest.Digest `json:"digest"`
	// Commit is the whole id, if it is one of a git repository.
	Commit string `json:"commit,omitempty"`
	// Environment lists the packages with which this side was built and run.
	Environment []source.Dependency `json:"environment,omitempty"`
	// Binaries is set for NEW. It lists the archive's own binary packages that were examined.
	Binaries []source.Dependency `json:"binaries,omitempty"`
	// Provenance is set for OLD.
	Provenance *Provenance `json:"provenance,omitempty"`
}

// User is a package that links or loads a library.
type User struct {
	Source  string `json:"source"`
	Version string `json:"version"`
}

// Change says how far the two sources differ, and how much of that ran.
type Change struct {
	// Files and Lines count the whole difference, documentation included.
	Files int `json:"files"`
	Lines int `json:"lines"`
	// CodeLines counts the changed lines that are executable in a shipped binary.
	CodeLines int `json:"code_lines"`
	// CodeLinesCovered counts those of them that any target executed.
	CodeLinesCovered int `json:"code_lines_covered"`
	// Elsewhere counts the changed lines of code that only another processor's build, or another configuration's, may compile.
	Elsewhere int `json:"lines_for_elsewhere,omitempty"`
	// Uncompiled says that source files changed, and a trimmed build compiled none of the change.
	Uncompiled bool `json:"uncompiled,omitempty"`
	// NeverRan names the first of the others. NeverRanDiff names, in the blob
	// store, a JSON list of hunks that shows the first of those.
	NeverRan     []Lines       `json:"never_ran,omitempty"`
	NeverRanDiff digest.Digest `json:"never_ran_diff,omitempty"`
}

// Shipped says how far the two builds' .debs differ, documentation aside.
type Shipped struct {
	// SameEnvironment says that both were built and installed with the same other packages.
	SameEnvironment bool `json:"same_environment"`
	// Changed counts the files, maintainer scripts among them, that differ.
	Changed int `json:"changed"`
	// UnrunCount counts those that no target used. Unrun holds the first of
	// them: ELF files, then control files, then the rest.
	UnrunCount int           `json:"unrun_count"`
	Unrun      []ShippedFile `json:"unrun,omitempty"`
	// Architectures names those whose binaries were screened as the archive has them.
	Architectures []string `json:"architectures,omitempty"`
	// Privileged says that NEW ships a setuid or setgid file, a system service, a cron job, or a PAM or NSS module.
	// Listens says that it can take connections, or ships a socket unit.
	Privileged bool `json:"privileged,omitempty"`
	Listens    bool `json:"listens,omitempty"`
	// Stamps says, in a sentence, what came of discounting version stamps, if that was tried.
	Stamps string `json:"stamps,omitempty"`
}

// ShippedFile is a file of a binary package that a release changes.
type ShippedFile struct {
	Package string `json:"package"`
	Path    string `json:"path"`
	// Change is "added", "removed" or "modified".
	Change string `json:"change"`
	// ELF marks machine code, and Control a maintainer script or other control file.
	ELF     bool `json:"elf,omitempty"`
	Control bool `json:"control,omitempty"`
}

// Target is what was done with one of the recipe's targets.
type Target struct {
	Name  string `json:"name"`
	Execs int64  `json:"execs"`
	// ChangedLines counts the changed lines that are executable in a shipped binary.
	ChangedLines        int `json:"changed_lines"`
	ChangedLinesCovered int `json:"changed_lines_covered"`

	// Runs says what a target that lilygate found runs.
	Runs string `json:"runs,omitempty"`
	// LibFuzzerExecs is the part of Execs that libFuzzer ran.
	LibFuzzerExecs int64 `json:"libfuzzer_execs,omitempty"`
	// EveryExecChecked says that an input was kept for an unusual call even if it added no coverage.
	EveryExecChecked bool `json:"every_exec_checked,omitempty"`

	SecondsFuzzed    float64 `json:"seconds_fuzzed"`
	InputsInherited  int     `json:"inputs_inherited"`
	InputsTraced     int     `json:"inputs_traced"`
	StandardProfiles int     `json:"standard_profiles"`
	// InputsOnArchived counts the inputs that were replayed on the archive's own binaries.
	InputsOnArchived int `json:"inputs_on_archived,omitempty"`
	// Skipped says why the target was not fuzzed, if there was no need to.
	Skipped string `json:"skipped,omitempty"`
	// CutShort says that the target was left before its time was up.
	CutShort bool     `json:"cut_short,omitempty"`
	Timeline Timeline `json:"timeline,omitempty"`
}

// Failure is a step that did not work.
type Failure struct {
	// Target is empty when the failure concerns the whole campaign.
	Target string `json:"target,omitempty"`
	Cause  string `json:"cause"`
	// Advice says what a person can do about it.
	Advice string `json:"advice,omitempty"`
	// Log names the step's whole output in the blob store, and Tail is its end.
	Log  digest.Digest `json:"log,omitempty"`
	Tail string        `json:"tail,omitempty"`
}

// Log names the output of a build in the blob store.
type Log struct {
	Name   string        `json:"name"`
	SHA256 digest.Digest `json:"sha256"`
}
