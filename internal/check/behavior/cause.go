package behavior

import (
	"slices"

	"lilygate/internal/check/locate"
	"lilygate/internal/check/oracle"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

// cause tells one finding from another.
type cause struct {
	sites      []change.Line
	difference oracle.Difference
}

func (j *judge) causeOf(s suspect) cause {
	return cause{sites: locate.Sites(j.task.Change, oddStacks(s.newer.Trace, s.difference)), difference: s.difference}
}

// repeats returns the known cause that c is again, or -1. Every line that makes
// one of its odd calls must be known, or a waived finding could escort another
// past the reviewer. Where no line is known, it must be odd in no further way.
func (c cause) repeats(known []cause) int {
	if len(c.sites) == 0 {
		return slices.IndexFunc(known, func(other cause) bool { return other.difference.Covers(c.difference) })
	}
	owner := func(site change.Line) int {
		return slices.IndexFunc(known, func(other cause) bool { return slices.Contains(other.sites, site) })
	}
	if slices.ContainsFunc(c.sites, func(site change.Line) bool { return owner(site) < 0 }) {
		return -1
	}
	return owner(c.sites[0])
}

// widen adds to a finding the odd calls of a run that no finding shows yet. The
// same line can start one program on this input, and another on that.
func (j *judge) widen(finding int, s suspect) {
	for _, event := range oracle.Odd(s.newer.Trace, s.difference.Added) {
		call := report.Call{Name: event.Call, Args: event.Args, Odd: true}
		same := func(other report.Call) bool { return other.Name == call.Name && slices.Equal(other.Args, call.Args) }
		shown := func(f report.Finding) bool {
			return slices.ContainsFunc(f.New.Calls, same) || slices.ContainsFunc(f.Also, same)
		}
		if f := &j.findings[finding]; len(f.Also) < report.MaxAlso && !slices.ContainsFunc(j.findings, shown) {
			f.Also = append(f.Also, call)
		}
	}
}
