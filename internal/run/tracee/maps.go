package tracee

import (
	"fmt"
	"strings"
)

// Mapping is a piece of a file that a process can execute.
type Mapping struct {
	Start, End, Offset uint64
	Path               string
}

// AddressSpace is a process's code.
type AddressSpace []Mapping

// AddressSpace reads the thread's mappings.
func (t Thread) AddressSpace() AddressSpace {
	return parseMaps(string(t.Proc().Read("maps")))
}

// parseMaps reads proc_pid_maps(5).
func parseMaps(text string) AddressSpace {
	var space AddressSpace
	for line := range strings.Lines(text) {
		head, path, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !named || !strings.Contains(head, "x") {
			continue
		}
		m := Mapping{Path: "/" + path}
		var permissions string
		if _, err := fmt.Sscanf(head, "%x-%x %s %x", &m.Start, &m.End, &permissions, &m.Offset); err == nil {
			space = append(space, m)
		}
	}
	return space
}

// Place is a position in a file.
type Place struct {
	Path   string
	Offset uint64
}

// At returns the mapping that holds an address.
func (s AddressSpace) At(address uint64) (Mapping, bool) {
	for _, m := range s {
		if m.Start <= address && address < m.End {
			return m, true
		}
	}
	return Mapping{}, false
}

// Find returns the place that is mapped at an address.
func (s AddressSpace) Find(address uint64) (Place, bool) {
	m, mapped := s.At(address)
	return Place{Path: m.Path, Offset: address - m.Start + m.Offset}, mapped
}

// Address is the inverse of Find.
func (s AddressSpace) Address(at Place) (uint64, bool) {
	for _, m := range s {
		if m.Path == at.Path && m.Offset <= at.Offset && at.Offset-m.Offset < m.End-m.Start {
			return at.Offset - m.Offset + m.Start, true
		}
	}
	return 0, false
}
