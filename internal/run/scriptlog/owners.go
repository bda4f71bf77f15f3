package scriptlog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lilygate/internal/debian/usrmerge"
)

// owners is what dpkg's lists say of who ships each file.
type owners struct {
	dir  string
	ours []string
	// others is read once, before any script can have edited it.
	others  map[string]string
	shipped map[string]bool
	read    map[string]time.Time
}

func readOwners(dir string, ours []string) *owners {
	o := &owners{dir: dir, ours: ours, others: map[string]string{}, shipped: map[string]bool{}, read: map[string]time.Time{}}
	for pkg, list := range o.lists {
		if !slices.Contains(ours, pkg) {
			for _, name := range readList(list) {
				o.others[name] = pkg
			}
		}
	}
	o.refresh()
	return o
}

// refresh adds what dpkg has unpacked of the source since. What it has removed stays the source's.
func (o *owners) refresh() {
	for pkg, list := range o.lists {
		if !slices.Contains(o.ours, pkg) {
			continue
		}
		if info, err := os.Stat(list); err == nil && !info.ModTime().Equal(o.read[list]) {
			o.read[list] = info.ModTime()
			for _, name := range readList(list) {
				o.shipped[name] = true
			}
		}
	}
}

func (o *owners) lists(yield func(pkg, list string) bool) {
	entries, _ := os.ReadDir(o.dir) // Without lists, no file is anyone's.
	for _, entry := range entries {
		if name, isList := strings.CutSuffix(entry.Name(), ".list"); isList {
			pkg, _, _ := strings.Cut(name, ":")
			if !yield(pkg, filepath.Join(o.dir, entry.Name())) {
				return
			}
		}
	}
}

func readList(list string) (names []string) {
	content, _ := Content(list)
	for line := range strings.Lines(string(content)) {
		names = append(names, usrmerge.Path(strings.TrimSuffix(line, "\n")))
	}
	return names
}
