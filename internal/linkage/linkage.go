// Package linkage owns the question of which libraries a source package's
// programs link or load, going by a suite's indexes. It is pure.
package linkage

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unique"

	"lilygate/internal/deb822"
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
	library               bool
	depends               []string
}

type source struct {
	version          string
	binaries, builds []string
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

// ofOtherLanguage matches what is called a library, and that no C program links.
var ofOtherLanguage = regexp.MustCompile(`-(perl|java|ruby|ocaml|cil|doc|bin|utils|tools|progs)$|^lib(ghc|rust)-`)

// IsLibrary goes by a binary package's name, and by its section if that is known.
func IsLibrary(name, section string) bool {
	if ofOtherLanguage.MatchString(name) {
		return false
	}
	return strings.Contains(name, "lib") || isForBuilding(name) || slices.Contains([]string{"libs", "oldlibs"}, path.Base(section))
}

func isForBuilding(name string) bool {
	return strings.HasSuffix(name, "-dev")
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
	g.binaries[name] = binary{
		source: keep(from), sourceVersion: keep(version),
		library: IsLibrary(name, s.Get("Section")), depends: Names(s.Get("Pre-Depends") + "," + s.Get("Depends") + "," + s.Get("Recommends")),
	}
}

// AddSource takes an entry of a Sources index.
func (g *Graph) AddSource(s deb822.Stanza) {
	name := keep(s.Get("Package"))
	entry := source{version: keep(s.Get("Version")), binaries: Names(s.Get("Binary")), builds: Names(s.Get("Build-Depends") + "," + s.Get("Build-Depends-Arch"))}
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

// Libraries returns the sources of the libraries that a source uses, each with
// the number of packages that lie between.
func (g *Graph) Libraries(user string) map[string]int {
	distances, seen := map[string]int{}, map[string]bool{}
	wanted := slices.Clone(g.sources[user].builds)
	for _, own := range g.sources[user].binaries {
		wanted = append(wanted, g.binaries[own].depends...)
	}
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

// library returns the source of a binary package, and what that needs in turn, if it is a library.
func (g *Graph) library(name string) (from string, needs []string) {
	b, built := g.binaries[name]
	switch {
	case !built:
		return g.promised[name], g.sources[g.promised[name]].builds
	case !b.library:
		return "", nil
	default:
		// Headers lead on to the kernel's, and to much else that no program loads.
		return b.source, slices.DeleteFunc(slices.Clone(b.depends), isForBuilding)
	}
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
