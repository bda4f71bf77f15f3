package parsed

import (
	"cmp"
	"slices"

	"lilygate/internal/check"
	"lilygate/internal/lang/reach"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

// These are far more calls, and more lines of one file, than forcing has time for.
const maxCalls, maxOpaque = 5000, 1000

// calls plans a run of each changed function as it is, and one for each way of its changed conditions.
func (c *comparison) calls() (all []check.Call) {
	opaque := map[string][]int{}
	for _, a := range c.newer.Acts {
		if a.Capability.Among(capability.Unresolved, capability.Eval) && c.isNews(a) && Reads(c.Language) {
			opaque[a.File] = append(opaque[a.File], a.Line)
		}
	}
	for file, lines := range opaque {
		lines = slices.Compact(slices.Sorted(slices.Values(lines)))
		opaque[file] = lines[:min(len(lines), maxOpaque)]
	}
	guarded := guardsOf(c.older)
	for _, r := range c.newer.Routines {
		f := c.newer.files[r.File]
		if f.Package == "" || c.newer.isAside(r.File) || r.Name != "" && !c.hasChanged(r) {
			continue
		}
		call := check.Call{Language: c.Language, Package: f.Package, Path: r.File, Class: r.Class, Function: r.Name, Parameters: r.Parameters}
		if call.Opaque = opaque[r.File]; r.Name != "" {
			first, _ := slices.BinarySearch(call.Opaque, r.First)
			end, _ := slices.BinarySearch(call.Opaque, max(r.First, r.Last)+1)
			call.Opaque = call.Opaque[first:end]
			all = append(all, call)
		}
		for _, b := range r.Branches {
			if own := b.Turns[len(b.Turns)-1]; c.isNew(r.File, own.Line) {
				all = append(all, c.forced(call, b, guarded))
			}
		}
	}
	slices.SortStableFunc(all, func(a, b check.Call) int { return cmp.Compare(b.Promise(), a.Promise()) })
	return all[:min(len(all), maxCalls)]
}

func (c *comparison) hasChanged(r reach.Routine) bool {
	for line := r.First; line <= min(r.Last, len(c.newer.linesOf(r.File))); line++ {
		if c.isNew(r.File, line) {
			return true
		}
	}
	return false
}

// guardsOf holds each checksum and deadline of a version, by its function, or by its file if it is in none.
func guardsOf(v *version) map[guard]bool {
	guards := map[guard]bool{}
	for _, r := range v.Routines {
		for _, b := range r.Branches {
			for _, wait := range b.Waits {
				guards[guard{Wait: wait.Kind, function: cmp.Or(r.Name, r.File)}] = wait.Kind == report.ForHash || wait.Kind == report.ForDate
			}
		}
	}
	return guards
}

// forced takes no checksum or deadline for a secret that has only been brought up to date.
func (c *comparison) forced(call check.Call, b reach.Branch, guarded map[guard]bool) check.Call {
	call.Turns = b.Turns
	for _, wait := range b.Waits {
		isKnown := c.before.waits[reach.Wait{Kind: wait.Kind, Value: wait.Value}] || wait.Kind == report.ForHash && c.older.mentions(wait.Value) ||
			guarded[guard{Wait: wait.Kind, function: cmp.Or(call.Function, call.Path)}]
		if isSecret, _ := c.isSecret(wait); isSecret && !isKnown && (call.Secret == "" || !isKeyword(wait)) {
			call.Secret, call.IsKeyword = conditionOf(wait), isKeyword(wait) && !wait.IsProduction()
		}
	}
	return call
}
