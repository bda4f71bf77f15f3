// Package attest owns the signed form of a passing verdict, and the rules by which
// one is given out and taken in. It is an in-toto statement in a DSSE envelope. It is pure.
package attest

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	"lilygate/internal/model/job"
	"lilygate/internal/model/ledger"
	"lilygate/internal/model/report"
)

const (
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "urn:lilygate:verdict:v1"
)

// Statement says that lilygate found nothing in some files.
type Statement struct {
	Type          string    `json:"_type"`
	Subject       []Subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Verdict   `json:"predicate"`
}

// Subject is a file of the source package, or a binary package.
type Subject struct {
	Name   string `json:"name"`
	Digest struct {
		SHA256 digest.Digest `json:"sha256"`
	} `json:"digest"`
}

// Verdict is all that leaves a report. It has no text of the report's, since a note may point at a weakness.
type Verdict struct {
	Source string  `json:"source"`
	New    Release `json:"new"`
	// Old is nil if there was no earlier version.
	Old      *Release       `json:"old"`
	Verdict  report.Verdict `json:"verdict"`
	Depth    report.Depth   `json:"depth"`
	Lines    *ledger.Counts `json:"lines,omitempty"`
	Files    ledger.Counts  `json:"files"`
	Finished time.Time      `json:"finished"`
}

// Release names a source package by its content.
type Release struct {
	Version string        `json:"version"`
	Digest  digest.Digest `json:"digest"`
}

// Path is where a release's statement is published, below the folder of all.
func Path(name string, release digest.Digest) string {
	return path.Join(name, string(release)+".intoto.json")
}

// Of returns the statement of a passing report on a source, whose binaries have been examined too.
func Of(r report.Report, pkg source.Package, binaries []source.Dependency) (Statement, error) {
	if !r.Verdict.Passed() || r.Ledger == nil {
		return Statement{}, fmt.Errorf("report %s is no pass with a ledger", r.ID)
	}
	s := Statement{Type: statementType, PredicateType: predicateType, Predicate: Verdict{
		Source: r.Source, New: Release{r.New.Version, r.New.Digest}, Verdict: r.Verdict, Depth: r.Depth,
		Lines: r.Ledger.Lines, Files: r.Ledger.Files, Finished: r.Finished,
	}}
	if r.Old != nil {
		s.Predicate.Old = &Release{r.Old.Version, r.Old.Digest}
	}
	if pkg.HasSource() {
		for _, file := range pkg.Files {
			s.add(file.Name, file.SHA256)
		}
	}
	for _, b := range binaries {
		s.add(b.Name+"_"+b.Version+"_"+b.Architecture+".deb", b.SHA256)
	}
	return s, nil
}

func (s *Statement) add(name string, sum digest.Digest) {
	subject := Subject{Name: name}
	subject.Digest.SHA256 = sum
	s.Subject = append(s.Subject, subject)
}

// ErrOnlyScreened means that a statement is good, and cannot stand for a campaign.
var ErrOnlyScreened = errors.New("the release was only screened")

// Answers returns nil if a statement can stand for a job that must cover some binary packages.
// A verdict is on a change, so it must be from the same OLD: what lies between two of those, nobody has seen.
func (s Statement) Answers(j job.Job, binaries []source.Dependency) error {
	v := s.Predicate
	subjects := map[digest.Digest]bool{}
	for _, subject := range s.Subject {
		subjects[subject.Digest.SHA256] = true
	}
	isOtherFile := func(f source.File) bool { return !subjects[f.SHA256] }
	other := slices.IndexFunc(binaries, func(b source.Dependency) bool { return b.SHA256 == "" || !subjects[b.SHA256] })
	switch {
	case !v.Verdict.Passed() || !v.Ledger().IsWhole():
		return fmt.Errorf("its verdict, %.20q, is no pass", v.Verdict)
	case v.Source != j.New.Package.Name || v.New.Digest != j.New.Package.Digest() || slices.ContainsFunc(j.New.Package.Files, isOtherFile):
		return errors.New("it is for other bytes than this source's")
	case (v.Old == nil) != (j.Old == nil) || v.Old != nil && v.Old.Digest != j.Old.Package.Digest():
		return errors.New("it compares with another version than the one that is trusted here")
	case other >= 0:
		return fmt.Errorf("it is for other bytes than this archive's %s for %s", binaries[other].Name, binaries[other].Architecture)
	case v.Depth != report.Full && !j.Screen:
		return ErrOnlyScreened
	}
	return nil
}

// Ledger returns as much of the report's as the verdict has.
func (v Verdict) Ledger() ledger.Summary {
	return ledger.Summary{Lines: v.Lines, Files: v.Files}
}
