package report

import (
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/model/capability"
)

// Likeness is the same for reports that find the same things in the same way, in whichever packages and lines.
// A new toolchain or a broken mirror makes many at once. It only sorts reports for a person, and decides nothing.
func (r *Report) Likeness() string {
	var facts []string
	for _, f := range r.Findings {
		facts = append(facts, string(f.Kind)+" "+string(f.Evidence)+" "+f.likeness())
	}
	if len(facts) == 0 && len(r.Failures) > 0 {
		facts = append(facts, r.Failures[0].Advice, incidental.ReplaceAllString(strings.ReplaceAll(r.Failures[0].Cause, r.Source, ""), ""))
	} else if len(facts) == 0 && r.Ledger != nil && len(r.Ledger.Gaps) > 0 {
		facts = append(facts, r.Ledger.Gaps[0].Reason)
	}
	if len(facts) == 0 {
		return ""
	}
	slices.Sort(facts)
	return digest.Key(slices.Compact(facts)...).Short()
}

func (f Finding) likeness() string {
	switch {
	case f.Gain != nil && len(f.Gain.Uses) > 0:
		return string(f.Gain.Capability) + " " + capability.Plain(f.Gain.Uses[0].Via) + " " + f.Gain.Uses[0].Subject
	case f.Action != nil:
		return f.Action.Does
	case f.Lineage != nil:
		return string(f.Lineage.Act) + " " + f.Lineage.Peer
	case f.Forcing != nil:
		return string(f.Forcing.Waits) + " " + f.actions()
	default:
		return f.actions() + " " + strings.Join(f.Missing, " ")
	}
}

// Names returns the files, functions and arguments by which someone may look for a finding.
func (f Finding) Names() (names []string) {
	for _, l := range f.Locations {
		names = append(names, l.File)
	}
	for _, call := range slices.Concat(f.New.Calls, f.Also) {
		if call.Odd && call.Gravity() > 0 {
			names = append(append(names, call.Name), call.Args...)
		}
	}
	if g := f.Gain; g != nil {
		for _, use := range g.Uses {
			names = append(names, g.Package, use.Function(), use.Via, use.Subject)
		}
	}
	if f.Forcing != nil {
		names = append(names, f.Forcing.Binary, f.Forcing.Function)
	}
	return append(names, f.Capabilities...)
}
