package report

import (
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/digest"
)

// Fingerprint names a finding by what NEW does and by the text of the lines that
// do it, so it survives another input and lines that merely move. A waiver rests
// on it, so in doubt two findings differ; and a change here ends every waiver.
func (f Finding) Fingerprint() digest.Digest {
	var facts []string
	state := func(words ...string) { facts = append(facts, fmt.Sprintf("%q", words)) }
	for _, name := range f.Syscalls {
		state("calls", name)
	}
	if l := f.Lineage; l != nil {
		state("builds", string(l.Act), l.Carrier, string(l.CarrierSHA256), l.Peer)
		if l.Carrier == "" {
			state("by", l.Command)
		}
	}
	if g := f.Gain; g != nil {
		state("can", string(g.Capability), g.Package, string(g.Sites))
	}
	if a := f.Action; a != nil {
		state("does", string(a.Capability), a.Does, a.Package, strings.TrimSpace(a.Text))
	}
	if forced := f.Forcing; forced != nil {
		state("waits for", string(forced.Waits), forced.Value)
	}
	if c := f.Circumstance; c != nil {
		state(append([]string{"when"}, c.timeless()...)...)
	}
	if f.WrongPassword {
		state("takes a wrong password")
	}
	for _, name := range f.Missing {
		state("omits", name)
	}
	for _, call := range slices.Concat(f.New.Calls, f.Also) {
		if call.Odd {
			state(append([]string{"with", call.Name}, call.Args...)...)
		}
	}
	// The likeliest trigger is the test that guards the payload. Which other
	// lines an input runs on its way is chance.
	guard := slices.IndexFunc(f.Locations, func(l Location) bool { return l.Zone == Trigger })
	for i, l := range f.Locations {
		if l.Zone != Trigger || i == guard {
			state("at", l.File, strings.TrimSpace(l.Text))
		}
	}
	slices.Sort(facts)
	return digest.Key(append([]string{string(f.Kind), f.Target}, slices.Compact(facts)...)...)
}
