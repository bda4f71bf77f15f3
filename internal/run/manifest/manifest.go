// Package manifest owns the list of what a build's .debs ship, less what differs between two builds of the same code.
//
// Every doubt is settled towards "changed", which only costs a campaign.
package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"lilygate/internal/digest"
)

// Name says which file of which binary package is meant.
type Name struct {
	Package string
	// Path is absolute for a file that is installed. A maintainer script or
	// other control file has its name under controlDir.
	Path string
}

const controlDir = "DEBIAN/"

// IsControl reports whether the file is a maintainer script or other control file.
func (n Name) IsControl() bool {
	return n.Path[0] != '/'
}

// IsMaintainerScript reports whether dpkg runs the file.
func (n Name) IsMaintainerScript() bool {
	return n.IsControl() && slices.Contains([]string{"preinst", "postinst", "prerm", "postrm"}, path.Base(n.Path))
}

func (n Name) compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Package, other.Package), cmp.Compare(n.Path, other.Path))
}

// Entry is a member of a .deb.
type Entry struct {
	Name
	// Type is tar's flag. A hard link is given as the file that it stands for.
	Type  byte
	Mode  int64
	Owner string
	Link  string
	Content
}

// Content is what a regular file holds.
type Content struct {
	// Digest leaves out what differs between two builds of the same code.
	Digest digest.Digest
	// Outline is a digest so coarse that no version stamp should alter it.
	Outline digest.Digest
	// ELF is set for machine code: an ELF file, or an archive of them.
	ELF bool
	// Detached is set for the debug information of another ELF file, which the loader cannot load.
	Detached bool
	Traits
}

// Manifest lists all that a build ships, but for documentation.
type Manifest []Entry

// Packages returns the names of the binary packages.
func (m Manifest) Packages() map[string]bool {
	names := map[string]bool{}
	for _, entry := range m {
		names[entry.Package] = true
	}
	return names
}

// How is the way in which a file differs.
type How string

// The ways.
const (
	Added    How = "added"
	Removed  How = "removed"
	Modified How = "modified"
)

// Difference is a file that is not the same in two builds.
type Difference struct {
	Name
	How How
	// ELF is set if the newer build has machine code there.
	ELF bool
}

// Compare returns the differences between two builds, in order of name.
func Compare(older, newer Manifest) []Difference {
	before, after := older.byName(), newer.byName()
	var differences []Difference
	for name, entries := range after {
		if slices.Equal(before[name], entries) {
			continue
		}
		d := Difference{Name: name, How: Modified, ELF: slices.ContainsFunc(entries, func(e Entry) bool { return e.ELF })}
		if before[name] == nil {
			d.How = Added
		}
		differences = append(differences, d)
	}
	for name := range before {
		if after[name] == nil {
			differences = append(differences, Difference{Name: name, How: Removed})
		}
	}
	slices.SortFunc(differences, func(a, b Difference) int { return a.compare(b.Name) })
	return differences
}

// byName keeps every entry of a name, since an archive may hold a name twice.
func (m Manifest) byName() map[Name][]Entry {
	entries := map[Name][]Entry{}
	for _, entry := range m {
		// It goes by line numbers, which a new comment moves.
		entry.Outline = ""
		entries[entry.Name] = append(entries[entry.Name], entry)
	}
	return entries
}

// SameOutline reports whether two builds of the same lines ship as many files
// of each kind, made of the same lines. Names may carry a version, and do not count.
func SameOutline(a, b Manifest) bool {
	count := func(m Manifest) map[string]int {
		kinds := map[string]int{}
		for _, e := range m {
			kinds[fmt.Sprint(e.IsControl(), e.Type, e.Mode, e.Owner, e.Outline)]++
		}
		return kinds
	}
	return maps.Equal(count(a), count(b))
}
