package campaign

import (
	"slices"

	"lilygate/internal/change"
	"lilygate/internal/locate"
	"lilygate/internal/oracle"
	"lilygate/internal/report"
	"lilygate/internal/trace"
)

// cause tells one finding from another.
type cause struct {
	sites      []change.Line
	difference oracle.Difference
}

func (j *judge) causeOf(run trace.Trace, difference oracle.Difference) cause {
	return cause{sites: locate.Sites(j.change, oddStacks(run, difference)), difference: difference}
}

// repeats returns the known cause that c is again, or -1. Every line that makes
// one of its odd calls must be known, or a waived finding could escort another
// past the reviewer. Where no line is known, it must be odd in no further way.
func (c cause) repeats(known []cause) int {
	if len(c.sites) == 0 {
		return slices.IndexFunc(known, func(other cause) bool {
			common := other.difference.Common(c.difference)
			return len(common.Added) == len(c.difference.Added) && len(common.Missing) == len(c.difference.Missing)
		})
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
func (j *judge) widen(finding int, run trace.Trace, difference oracle.Difference) {
	for _, event := range oracle.Telling(run) {
		call := report.Call{Name: event.Call, Args: event.Args, Odd: true}
		same := func(other report.Call) bool { return other.Name == call.Name && slices.Equal(other.Args, call.Args) }
		shown := func(f report.Finding) bool {
			return slices.ContainsFunc(f.New.Calls, same) || slices.ContainsFunc(f.Also, same)
		}
		if f := &j.findings[finding]; len(f.Also) < report.MaxAlso && difference.Added.Names(event) && !slices.ContainsFunc(j.findings, shown) {
			f.Also = append(f.Also, call)
		}
	}
}
