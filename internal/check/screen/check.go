package screen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

// Task is what the check is given. It reads whatever there is: the builds made here, the archive's own, and the sources.
type Task struct {
	check.Builds
	// Holds says that a gain is a finding. Otherwise it is a note.
	Holds bool
	// Differences, if set, is how the builds made here differ, less their version stamps.
	Differences *[]manifest.Difference
	// Trimmed says that those builds leave something out. Twins says that NEW's would be OLD's, and so was not made.
	Trimmed, Twins bool
	// Moved says that OLD is built for this processor, and NEW is not.
	Moved bool
}

// Outcome is what it leaves.
type Outcome struct {
	check.Evidence
	// Changed names the shipped files that differ, on any architecture.
	Changed []ledger.Name
	// Older and Newer list each version's files, for the first processor that both are built for.
	Older, Newer manifest.Manifest
	// OldNeeds and NewNeeds name what those depend on or recommend.
	OldNeeds, NewNeeds []string
	// Architectures names those for which the archive's binaries of NEW were read.
	Architectures []string
	// Elsewhere counts the changed lines of code that only another build may compile.
	// Uncompiled says that some are in files which a trimmed build left out.
	Elsewhere  int
	Uncompiled bool
	Scripts    check.Scripts
	// Capabilities compares all the code that was read.
	Capabilities []report.CapabilityRow
}

// Check reads both versions, and says which grave capabilities NEW has gained.
func Check(ctx context.Context, task Task) (o Outcome) {
	defer task.Watcher.Begin(check.Building, "screening "+task.New.Subject().Release.Package.String())()
	began := time.Now()
	shipped, err := readShipped(ctx, task)
	o.Fail("", err)
	var source *sourceReading
	if task.Compared {
		source, err = readSource(ctx, task, shipped)
		o.Fail("", err)
	}
	scripts := parse(ctx, shipped, source)
	o.Add(scripts.Evidence)
	o.Scripts = scripts.Scripts
	o.Capabilities = report.Tabulate(append(holders(shipped.older), scripts.had...), append(holders(shipped.newer), scripts.has...))

	shipped.account(&o)
	gains, remarks := shipped.gains()
	gains, remarks = append(scripts.held, gains...), append(remarks, scripts.sentences()...)
	if source != nil {
		source.account(&o)
		held, noted := source.gains(gains)
		gains, remarks = append(gains, held...), append(remarks, sentences(noted)...)
	}
	if source != nil && task.Holds && task.Old != nil {
		slices.SortFunc(source.Grants, func(a, b report.Action) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
		o.Report(ctx, task.Builds, report.Capability, report.ByReading, source.Grants, began)
	}
	if !task.Holds {
		gains, remarks = nil, append(sentences(gains), remarks...)
	}
	for _, remark := range remarks[:min(len(remarks), maxNotes)] {
		o.Note(report.Capability, "%s", remark)
	}
	for _, g := range gains[:min(len(gains), check.MaxFindings)] {
		finding := findingOf(g)
		finding.SecondsToFind = check.SecondsSince(began)
		if source != nil {
			// It stands even if locating it fails.
			o.NoteFailure("", "The search for a finding's lines", source.locate(ctx, &finding, g))
		}
		o.Findings = append(o.Findings, finding)
	}
	if more := len(gains) - check.MaxFindings; more > 0 {
		o.Fail("", fmt.Errorf("screening has %d more findings than a report shows", more))
	}
	return o
}

// maxNotes is how many gains that hold nothing a report tells of.
const maxNotes = 20

func sentences(gains []report.Gain) (all []string) {
	for _, g := range gains {
		all = append(all, g.Can()+".")
	}
	return all
}
