package review

import (
	"slices"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/model/report"
)

// Record is a report, with what has become of it.
type Record struct {
	report.Report
	Status Status `json:"status,omitempty"`
	// Fingerprints holds that of each finding, and Answers where each stands: Open, Accepted or Waived.
	Fingerprints []digest.Digest `json:"fingerprints,omitempty"`
	Answers      []Status        `json:"answers,omitempty"`
	// Decisions holds those on its release, and on the waivers of its findings.
	Decisions []Decision `json:"decisions,omitempty"`
}

// Record adds to a report what has become of it.
func (d *Dossier) Record(r report.Report, now time.Time) Record {
	_, v, _ := d.Find(r.ID)
	record := Record{Report: r, Status: v.Status, Fingerprints: v.Findings, Answers: d.Answers(r.ID, now)}
	for _, decision := range d.Decisions {
		isAbout := func(finding digest.Digest) bool {
			return decision.concerns(finding) || slices.ContainsFunc(v.Scopes[finding], func(s report.Scope) bool { return slices.Contains(decision.Scopes, s) })
		}
		if decision.Release == r.New.Digest || decision.Action != Reject && slices.ContainsFunc(v.Findings, isAbout) {
			record.Decisions = append(record.Decisions, decision)
		}
	}
	return record
}

// Answers says where each finding of a report stands.
func (d *Dossier) Answers(id string, now time.Time) (answers []Status) {
	r, v, _ := d.Find(id)
	for _, finding := range v.Findings {
		answer := Open
		if _, waived := d.Waiver(r, v, finding, now); waived {
			answer = Waived
		} else if d.accepts(r, finding) {
			answer = Accepted
		}
		answers = append(answers, answer)
	}
	return answers
}

// Answer says where a finding stands, counted from 0.
func (r Record) Answer(i int) Status {
	if i < len(r.Answers) {
		return r.Answers[i]
	}
	return Open
}

// Order returns the indexes of the findings, with the waived ones last: they must hide no other.
func (r Record) Order() []int {
	return order(len(r.Findings), r.Answer)
}

func order(count int, answer func(int) Status) []int {
	indexes, ranks := make([]int, count), []Status{Open, Accepted, Waived}
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return slices.Index(ranks, answer(a)) - slices.Index(ranks, answer(b)) })
	return indexes
}

// Headline is the report's reason, unless decisions have put another finding first.
func (r Record) Headline() string {
	if order := r.Order(); len(order) > 0 && order[0] > 0 {
		return r.Sentence(r.Findings[order[0]])
	}
	return r.Reason
}
