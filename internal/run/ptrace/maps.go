package ptrace

import (
	"fmt"
	"strings"
)

// mapping is a piece of a file that a process can execute.
type mapping struct {
	start, end, offset uint64
	path               string
}

// addressSpace is a process's code.
type addressSpace []mapping

func (t tracee) addressSpace() addressSpace {
	return parseMaps(string(proc(t.pid).read("maps")))
}

// parseMaps reads proc_pid_maps(5).
func parseMaps(text string) addressSpace {
	var space addressSpace
	for line := range strings.Lines(text) {
		head, path, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !named || !strings.Contains(head, "x") {
			continue
		}
		m := mapping{path: "/" + path}
		var permissions string
		if _, err := fmt.Sscanf(head, "%x-%x %s %x", &m.start, &m.end, &permissions, &m.offset); err == nil {
			space = append(space, m)
		}
	}
	return space
}

// place is a position in a file.
type place struct {
	path   string
	offset uint64
}

func (s addressSpace) at(address uint64) (mapping, bool) {
	for _, m := range s {
		if m.start <= address && address < m.end {
			return m, true
		}
	}
	return mapping{}, false
}

func (s addressSpace) find(address uint64) (place, bool) {
	m, mapped := s.at(address)
	return place{path: m.path, offset: address - m.start + m.offset}, mapped
}

// address is the inverse of find.
func (s addressSpace) address(at place) (uint64, bool) {
	for _, m := range s {
		if m.path == at.path && m.offset <= at.offset && at.offset-m.offset < m.end-m.start {
			return at.offset - m.offset + m.start, true
		}
	}
	return 0, false
}
