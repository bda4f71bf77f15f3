package objfile

import (
	"debug/dwarf"
)

// Parameter is the kind of value that a function takes in one of the general registers.
type Parameter uint8

const (
	// Number is an integer.
	Number Parameter = iota
	// Text is a pointer to bytes.
	Text
	// Object is any other pointer.
	Object
)

// addParameters reads those of each function of a unit, by its address.
func addParameters(all map[uint64][]Parameter, debug *dwarf.Data, unit *dwarf.Entry) {
	entries := debug.Reader()
	entries.Seek(unit.Offset)
	_, _ = entries.Next()
	// owner is the function whose parameters come next, or zero.
	var owner uint64
	for entry, err := entries.Next(); err == nil && entry != nil && entry.Tag != dwarf.TagCompileUnit; entry, err = entries.Next() {
		if entry.Tag == dwarf.TagFormalParameter && owner != 0 {
			all[owner] = append(all[owner], parameterOf(debug, entry)...)
			continue
		}
		owner = 0
		if entry.Tag != dwarf.TagSubprogram {
			continue
		}
		if ranges, _ := debug.Ranges(entry); len(ranges) > 0 {
			owner = ranges[0][0]
		}
	}
}

// parameterOf returns nothing for one that is passed in a vector register.
func parameterOf(debug *dwarf.Data, entry *dwarf.Entry) []Parameter {
	// C++ has types that debug/dwarf does not know, so the entries are followed here.
	const deepest = 16
	entries, pointers := debug.Reader(), 0
	for range deepest {
		next, found := entry.Val(dwarf.AttrType).(dwarf.Offset)
		if !found {
			next, found = entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		}
		if !found || entry.Tag == dwarf.TagArrayType {
			break
		}
		entries.Seek(next)
		if entry, _ = entries.Next(); entry.Tag == dwarf.TagPointerType || entry.Tag == dwarf.TagReferenceType {
			pointers++
		}
	}
	const float = 4 // DW_ATE_float
	size, _ := entry.Val(dwarf.AttrByteSize).(int64)
	switch {
	case pointers == 0 && entry.Val(dwarf.AttrEncoding) == int64(float):
		return nil
	case pointers == 0:
		return []Parameter{Number}
	case pointers == 1 && (entry.Tag == dwarf.TagBaseType && size == 1 || entry.Tag == dwarf.TagConstType):
		return []Parameter{Text}
	default:
		return []Parameter{Object}
	}
}
