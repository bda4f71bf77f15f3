package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
)

// maxUses is how many call paths a finding shows.
const maxUses = 5

// siteOf names a use by what stays the same from one build to the next, as addresses do not.
func siteOf(use capability.Use) string {
	named := slices.DeleteFunc(slices.Clone(use.Path), func(function string) bool { return strings.Contains(function, "0x") })
	return fmt.Sprintf("%q %q %q", capability.Plain(use.Via), use.Subject, named[max(0, len(named)-1):])
}

func sitesOf(uses []capability.Use) digest.Digest {
	sites := make([]string, len(uses))
	for i, use := range uses {
		sites[i] = siteOf(use)
	}
	slices.Sort(sites)
	return digest.Key(slices.Compact(sites)...)
}

func findingOf(g report.Gain) report.Finding {
	g.Sites, g.Uses = cmp.Or(g.Sites, sitesOf(g.Uses)), g.Uses[:min(len(g.Uses), maxUses)]
	return report.Finding{
		Kind: report.Capability, Evidence: report.ByReading, Gain: &g,
		Syscalls: []string{}, Capabilities: []string{string(g.Capability)}, Locations: []report.Location{},
	}
}

// WithoutProved leaves out each finding that is known by reading, if better evidence shows all of it.
// That takes over its lines, if it has none.
func WithoutProved(findings []report.Finding) []report.Finding {
	kept := slices.Clone(findings)
	for i, proof := range kept {
		isShown := func(f report.Finding) bool { return f.Gain != nil && shows(proof, *f.Gain) }
		if read := slices.IndexFunc(findings, isShown); read >= 0 && proof.Action != nil && len(proof.Locations) == 0 {
			kept[i].Locations, kept[i].Diff = findings[read].Locations, findings[read].Diff
		}
	}
	return slices.DeleteFunc(kept, func(f report.Finding) bool {
		return f.Gain != nil && isProved(f, findings) || slices.ContainsFunc(findings, func(other report.Finding) bool { return ranAsRead(f, other) })
	})
}

// WithoutFeatures leaves out one more use of a capability that a file had, if each line that makes it is a feature's.
func WithoutFeatures(findings []report.Finding, features []change.Line) []report.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool {
		isOther := func(l report.Location) bool {
			return !slices.Contains(features, change.Line{File: l.File, Number: l.Line})
		}
		return f.Gain != nil && f.Gain.Another && len(f.Locations) > 0 && len(f.Locations) < maxLocations && !slices.ContainsFunc(f.Locations, isOther)
	})
}

// ranAsRead reports whether a line of a script was seen to do what reading it foretold.
func ranAsRead(read, ran report.Finding) bool {
	a, b := read.Action, ran.Action
	return a != nil && b != nil && read.Evidence == report.ByReading && ran.Evidence != report.ByReading &&
		a.Package == b.Package && a.Path == b.Path && a.Line == b.Line && a.Capability == b.Capability
}

// socketLines is how far apart the calls may be that set up one socket, such as bind and listen.
const socketLines = 3

// isProved asks for every line that makes the call, or a waiver of one could escort another past the reviewer.
func isProved(read report.Finding, others []report.Finding) bool {
	calls := slices.DeleteFunc(slices.Clone(read.Locations), func(l report.Location) bool { return l.Zone != report.Both })
	proofs := slices.DeleteFunc(slices.Clone(others), func(f report.Finding) bool { return !shows(f, *read.Gain) })
	reach := 0
	if read.Gain.Capability.Among(capability.Network, capability.Listen) {
		reach = socketLines
	}
	isShown := func(call report.Location) bool {
		return slices.ContainsFunc(proofs, func(proof report.Finding) bool {
			return slices.ContainsFunc(proof.Locations, func(l report.Location) bool {
				return l.File == call.File && max(l.Line-call.Line, call.Line-l.Line) <= reach
			})
		})
	}
	// A gain in the source alone is known only by its lines.
	return len(proofs) > 0 && (read.Gain.Package != "" || len(calls) > 0) && !slices.ContainsFunc(calls, func(l report.Location) bool { return !isShown(l) })
}

func shows(f report.Finding, g report.Gain) bool {
	if f.Lineage != nil {
		return strings.HasSuffix(f.Lineage.Shipped, g.Path)
	}
	if f.Action != nil {
		return f.Action.Path == g.Path && f.Action.Capability == g.Capability
	}
	return slices.ContainsFunc(slices.Concat(f.New.Calls, f.Also), func(c report.Call) bool {
		used := capability.OfSyscall(c.Name).Capability
		return c.Odd && (used == g.Capability || g.Capability == capability.Unresolved || slices.Contains(means[g.Capability], used))
	})
}

// means holds the grave capabilities that are used through system calls which have another, or none that is grave.
var means = map[capability.Capability][]capability.Capability{
	capability.Secret:      {capability.Open},
	capability.SystemWrite: {capability.Open, capability.Permissions, capability.Remove},
	capability.SetuidFile:  {capability.Permissions},
	capability.Destroy:     {capability.Remove},
	capability.Eval:        {capability.Open, capability.ExecutableMemory},
	capability.Network:     {capability.Socket},
}
