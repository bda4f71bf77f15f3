package ptrace

import (
	"slices"

	"lilygate/internal/model/change"
	"lilygate/internal/run/objfile"
)

// scriptCall is another call that no kernel has. With it, a harness that an interpreter runs says where it keeps the
// address of its stack. That lists, up to a zero, an address for each line of the package's that is being run.
const scriptCall = MarkCall + 1

// maxScriptFrames is the size of that list.
const maxScriptFrames = 256

// scriptLines returns those lines, innermost first.
func (t stopped) scriptLines(kept uint64, program *objfile.Program) (lines []change.Line) {
	if kept == 0 {
		return nil
	}
	stack, space := t.Word(kept), t.AddressSpace()
	for depth := range uint64(maxScriptFrames) {
		at, mapped := space.Find(t.Word(stack + 8*depth))
		if !mapped || program.Open(at.Path) == nil {
			break
		}
		obj := program.Open(at.Path)
		lines = append(lines, program.LinesAt(obj, obj.Address(at.Offset))...)
	}
	slices.Reverse(lines)
	return lines
}

// endStartup leaves a run only the time that its input has.
func (r *run) endStartup() {
	if r.grace > 0 {
		r.timeout, r.grace = r.timeout-r.grace, 0
		r.unhurried(func() {})
	}
}
