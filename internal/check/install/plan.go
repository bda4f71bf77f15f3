package install

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lilygate/internal/debian/source"
)

// maxGroups is twice the rivals of the source that has most. Any further ones are forced to share a system.
const maxGroups = 24

// group is packages that are installed together.
type group []binary

func (g group) has(name string) bool {
	return slices.ContainsFunc(g, func(b binary) bool { return b.Name == name })
}

func (g group) names() (names []string) {
	for _, b := range g {
		names = append(names, b.Name)
	}
	return names
}

// needsRunning reports whether a package's scripts can do anything that its old ones did not.
func needsRunning(b binary, older group) bool {
	i := slices.IndexFunc(older, func(old binary) bool { return old.Name == b.Name })
	isKnown := func(old, s script) bool { return s.Plain && s.Code == old.Code }
	return len(b.Scripts) > 0 && (i < 0 || older[i].Triggers != b.Triggers || !maps.EqualFunc(older[i].Scripts, b.Scripts, isKnown))
}

// groups shares some of a source's packages out among as few systems as their conflicts allow.
func groups(all group, wanted func(binary) bool) (systems []group) {
	for _, b := range all {
		if !wanted(b) || slices.ContainsFunc(systems, func(g group) bool { return g.has(b.Name) }) {
			continue
		}
		i := slices.IndexFunc(systems, func(g group) bool { return !g.with(b, all).hasRivals(len(g)) })
		if i < 0 && len(systems) < maxGroups {
			systems = append(systems, nil)
		}
		if i < 0 {
			i = len(systems) - 1
		}
		systems[i] = systems[i].with(b, all)
	}
	return systems
}

// with adds a package, and what it needs of its own source.
func (g group) with(b binary, all group) group {
	if g.has(b.Name) {
		return g
	}
	g = append(slices.Clip(g), b)
	for _, r := range b.Depends {
		if _, met := g.meeting(r); met {
			continue
		}
		if needed, own := all.meeting(r); own {
			g = g.with(needed, all)
		}
	}
	return g
}

// meeting goes by name alone: a package needs the version of its own source that came with it.
func (g group) meeting(r relation) (binary, bool) {
	for _, a := range r {
		if i := slices.IndexFunc(g, func(b binary) bool { return b.Name == a.Name }); i >= 0 {
			return g[i], true
		}
		if i := slices.IndexFunc(g, func(b binary) bool { return names(b.Provides, a.Name) }); i >= 0 {
			return g[i], true
		}
	}
	return binary{}, false
}

func names(relations []relation, name string) bool {
	return slices.ContainsFunc(relations, func(r relation) bool { return r[0].Name == name })
}

// hasRivals reports whether one of the packages from some place on conflicts with one before that.
func (g group) hasRivals(from int) bool {
	return slices.ContainsFunc(g[from:], func(a binary) bool {
		return slices.ContainsFunc(g[:from], func(b binary) bool { return a.refuses(b) || b.refuses(a) })
	})
}

func (b binary) refuses(other binary) bool {
	return slices.ContainsFunc(b.Conflicts, func(r relation) bool {
		a := r[0]
		return a.Name == other.Name && a.allows(other.Version) || a.Operator == "" && names(other.Provides, a.Name)
	})
}

func (a alternative) allows(version string) bool {
	if a.Operator == "" {
		return true
	}
	signs := []string{"<", "=", ">"}
	return strings.Contains(a.Operator, signs[1+cmp.Compare(source.Compare(version, a.Version), 0)])
}

// predecessors returns the old packages that a user of a group would have had.
func (g group) predecessors(older group) (had group) {
	for _, old := range older {
		if g.has(old.Name) {
			had = had.with(old, older)
		}
	}
	for _, old := range older {
		if !slices.ContainsFunc(g, func(b binary) bool { return names(b.Replaces, old.Name) && !older.has(b.Name) }) {
			continue
		}
		if with := had.with(old, older); !with.hasRivals(len(had)) {
			had = with
		}
	}
	return had
}

// isPlain reports whether the scripts can run without the packages' dependencies.
func (g group) isPlain() bool {
	return !slices.ContainsFunc(g, func(b binary) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(b.Scripts)), func(s script) bool { return !s.Plain })
	})
}

// arguments spells the group for cycle.sh.
func (g group) arguments(dir string) (args []string) {
	var first group
	for _, b := range g {
		for _, r := range b.PreDepends {
			if needed, own := g.meeting(r); own {
				first = first.with(needed, g)
			}
		}
	}
	for _, b := range first {
		args = append(args, b.Name+"="+dir+"/"+b.File)
	}
	args = append(args, "--")
	for _, b := range g {
		if !first.has(b.Name) {
			args = append(args, b.Name+"="+dir+"/"+b.File)
		}
	}
	return args
}

// standIn returns the control file of a package that needs what a group needs of other sources, and that
// passes for all of this one's. It is empty if the group needs nothing.
func (g group) standIn(all group) string {
	fields := map[string][]string{}
	for _, b := range g {
		for field, relations := range map[string][]relation{"Depends": b.Depends, "Conflicts": b.Conflicts} {
			for _, r := range relations {
				if _, own := all.meeting(r); !own {
					fields[field] = append(fields[field], r.String())
				}
			}
		}
	}
	if len(fields) == 0 {
		return ""
	}
	for _, b := range all {
		fields["Provides"] = append(fields["Provides"], relation{{b.Name, "=", b.Version}}.String())
	}
	for _, b := range g {
		for _, r := range b.Provides {
			fields["Provides"] = append(fields["Provides"], r.String())
		}
	}
	var control strings.Builder
	control.WriteString("Package: lilygate-stand-in\nVersion: 1\nArchitecture: all\nMulti-Arch: foreign\nMaintainer: lilygate\nDescription: dependencies\n")
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		fmt.Fprintf(&control, "%s: %s\n", field, strings.Join(slices.Compact(slices.Sorted(slices.Values(fields[field]))), ", "))
	}
	return control.String()
}
