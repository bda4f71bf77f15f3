package trace

import (
	"fmt"
	"os"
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
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", t.pid)) // A dead process has none.
	return parseMaps(string(maps))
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

func (s addressSpace) find(address uint64) (place, bool) {
	for _, m := range s {
		if m.start <= address && address < m.end {
			return place{path: m.path, offset: address - m.start + m.offset}, true
		}
	}
	return place{}, false
}
