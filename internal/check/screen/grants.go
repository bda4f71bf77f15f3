package screen

import (
	"bytes"
	"path"
	"slices"

	"lilygate/internal/lang"
	"lilygate/internal/lang/c"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/diff"
)

// newGrants returns those on the changed lines of some files in C, and those that a changed macro of theirs makes anywhere.
func newGrants(older, newer string, files []string, changed change.Change) (actions []report.Action, _ error) {
	macros := c.Macros{}
	slices.Sort(files)
	for _, name := range files {
		data, _ := diff.ReadFile(path.Join(newer, name)) // The ledger says that it is too large.
		macros.Add(data, func(line int) bool { return changed.Has(name, line) })
	}
	examine := func(name string, data []byte) {
		grants := c.Grants(data, macros)
		if len(grants) == 0 {
			return
		}
		before, _ := diff.ReadFile(path.Join(older, name))
		isMore, lines := len(grants) > len(c.Grants(before, nil)), bytes.Split(data, []byte("\n"))
		for _, g := range grants {
			if isMore && (g.InMacro || changed.Has(name, g.Line)) {
				actions = append(actions, report.Action{
					Capability: capability.Privilege, Does: "sets " + g.Name + " inside a condition, where that passes for a comparison",
					Path: name, Line: g.Line, Text: string(lines[g.Line-1]),
				})
			}
		}
	}
	for _, name := range files {
		data, _ := diff.ReadFile(path.Join(newer, name))
		examine(name, data)
	}
	if !macros.Assign() {
		return actions, nil
	}
	err := walk(newer, func(name string, data []byte) {
		if changed.Ranges[name] == nil && lang.Identify(name, false, nil) == lang.C && !aside.MatchString(name) {
			examine(name, data)
		}
	})
	return actions, err
}
