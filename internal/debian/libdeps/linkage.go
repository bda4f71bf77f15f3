// Package libdeps owns the question of which libraries a source package's
// programs link or load, going by a suite's indexes. It is pure.
package libdeps

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	"lilygate/internal/debian/deb822"
)

// Graph holds what a suite's packages depend on. Of two entries with one name, the later counts.
type Graph struct {
	binaries map[string]binary
	sources  map[string]source
	// promised maps each binary package that a source lists to that source.
	promised map[string]string
}

type binary struct {
	source, sourceVersion string
	// library goes by its name. hasCode is false of one that only pulls others in.
	library, hasCode bool
	// embeds names the sources that it has code of, linked statically.
	depends, recommends, embeds []string
}

type source struct {
	version          string
	binaries, builds []string
	// independent says that it is Architecture: all.
	independent bool
}

// NewGraph returns an empty graph.
func NewGraph() *Graph {
	return &Graph{binaries: map[string]binary{}, sources: map[string]source{}, promised: map[string]string{}}
}

// keep copies a word once, so that no stanza is kept for it.
func keep(word string) string {
	return unique.Make(word).Value()
}

// Names returns the packages that a list of relations mentions.
func Names(relations string) (names []string) {
	for relation := range strings.FieldsFuncSeq(relations, func(r rune) bool { return r == ',' || r == '|' }) {
		relation = strings.TrimSpace(relation)
		if name := relation[:strings.IndexAny(relation+" ", " \t\n(:[<")]; name != "" {
			names = append(names, keep(name))
		}
	}
	return names
}

// BuiltFrom reads a Source field, which leaves out what is the same as the binary package's.
func BuiltFrom(s deb822.Stanza) (source, version string) {
	source, version, _ = strings.Cut(cmp.Or(s.Get("Source"), s.Get("Package")), "(")
	return strings.TrimSpace(source), cmp.Or(strings.Trim(version, " )"), s.Get("Version"))
}

// AddBinary takes an entry of a Packages index.
func (g *Graph) AddBinary(s deb822.Stanza) {
	name := keep(s.Get("Package"))
	from, version := BuiltFrom(s)
	b := binary{
		source: keep(from), sourceVersion: keep(version), library: isLibrary(name, s.Get("Section")),
		depends: Names(s.Get("Pre-Depends") + "," + s.Get("Depends")), recommends: Names(s.Get("Recommends")),
		embeds: Names(s.Get("Built-Using") + "," + s.Get("Static-Built-Using")),
	}
	b.hasCode = hasCode(s, b.depends)
	g.binaries[name] = b
}

// AddSource takes an entry of a Sources index.
func (g *Graph) AddSource(s deb822.Stanza) {
	name := keep(s.Get("Package"))
	entry := source{
		version: keep(s.Get("Version")), independent: s.Get("Architecture") == "all",
		binaries: Names(s.Get("Binary")), builds: Names(s.Get("Build-Depends") + "," + s.Get("Build-Depends-Arch")),
	}
	g.sources[name] = entry
	for _, b := range entry.binaries {
		g.promised[b] = name
	}
}

// Sources returns the name of each, in order.
func (g *Graph) Sources() []string {
	return slices.Sorted(maps.Keys(g.sources))
}

// BuiltFrom returns the source of a binary package that the suite holds, and its version.
func (g *Graph) BuiltFrom(name string) (source, version string) {
	return g.binaries[name].source, g.binaries[name].sourceVersion
}

// Unbuilt returns the source that would make a binary package, if the suite has none from that very version.
func (g *Graph) Unbuilt(name string) (string, bool) {
	from, promised := g.promised[name]
	return from, promised && g.binaries[name].sourceVersion != g.sources[from].version
}

// Libraries returns the sources of the libraries that a source's programs load, each with
// the number of packages that lie between.
func (g *Graph) Libraries(user string) map[string]int {
	distances, seen := map[string]int{}, map[string]bool{}
	wanted := g.linkedBy(g.sources[user])
	for distance := 0; len(wanted) > 0; distance++ {
		var next []string
		for _, name := range wanted {
			if seen[name] {
				continue
			}
			seen[name] = true
			from, further := g.library(name)
			if _, nearer := distances[from]; from != "" && from != user && !nearer {
				distances[from] = distance
			}
			next = append(next, further...)
		}
		wanted = next
	}
	return distances
}

// linkedBy returns the packages that a source's machine code needs. A build needs much that nothing
// links, so its dependencies count only where the suite has no binaries to go by.
func (g *Graph) linkedBy(s source) (needs []string) {
	built := false
	for _, name := range s.binaries {
		b, there := g.binaries[name]
		built = built || there
		if !b.hasCode || isForBuilding(name) {
			continue
		}
		for _, other := range slices.Concat(b.depends, b.recommends) {
			if !isForBuilding(other) {
				needs = append(needs, other)
			}
		}
		for _, other := range s.builds {
			if isForBuilding(other) && slices.Contains(b.embeds, g.binaries[other].source) {
				needs = append(needs, other)
			}
		}
	}
	if built || s.independent {
		return needs
	}
	return s.builds
}

// library returns the source of a binary package if it is a library, and what that needs in turn.
func (g *Graph) library(name string) (from string, needs []string) {
	b, built := g.binaries[name]
	switch {
	case !built:
		return g.promised[name], g.linkedBy(g.sources[g.promised[name]])
	case !b.library:
		return "", nil
	}
	// Headers lead on to the kernel's, and to much else that no program loads.
	needs = slices.DeleteFunc(slices.Clone(b.depends), isForBuilding)
	if !b.hasCode {
		return "", needs
	}
	return b.source, needs
}

// Users returns, for each library, the few of the candidates through which to vet
// it: the preferred ones first, and of those the nearest.
func (g *Graph) Users(candidates []string, preferred func(user string) bool, most int) map[string][]string {
	type use struct {
		user string
		rank int
	}
	const behindAllPreferred = 1 << 20
	best := map[string][]use{}
	for _, user := range candidates {
		handicap := behindAllPreferred
		if preferred(user) {
			handicap = 0
		}
		for library, distance := range g.Libraries(user) {
			u := use{user, handicap + distance}
			at, _ := slices.BinarySearchFunc(best[library], u, func(a, b use) int { return cmp.Or(a.rank-b.rank, cmp.Compare(a.user, b.user)) })
			if at < most {
				best[library] = slices.Insert(best[library], at, u)[:min(len(best[library])+1, most)]
			}
		}
	}
	users := map[string][]string{}
	for library, uses := range best {
		for _, u := range uses {
			users[library] = append(users[library], u.user)
		}
	}
	return users
}

// Dependents counts, for each source, the others that need one of its packages to run or to build.
func (g *Graph) Dependents() map[string]int {
	counts := map[string]int{}
	for user, s := range g.sources {
		needed := map[string]bool{user: true, "": true}
		count := func(names []string) {
			for _, name := range names {
				if from := g.binaries[name].source; !needed[from] {
					needed[from] = true
					counts[from]++
				}
			}
		}
		count(s.builds)
		for _, name := range s.binaries {
			count(g.binaries[name].depends)
		}
	}
	return counts
}
