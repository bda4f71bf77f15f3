package hooks

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

// comparison is what NEW has and OLD had not.
type comparison struct {
	// hooks and scripts are findings, the gravest first.
	hooks, scripts           []report.Action
	notes                    []string
	oldCommands, newCommands []check.Hook
}

// compare takes nil for OLD if there is none.
func compare(source string, older, newer *reading) (c comparison) {
	holdsFrom := grave
	if older == nil {
		older, holdsFrom = newReading(), damning
	}
	said := map[string]bool{}
	once := func(parts ...any) bool {
		key := fmt.Sprintln(parts...)
		defer func() { said[key] = true }()
		return !said[key]
	}
	for _, f := range news(ownerOf(source, older, newer), older, newer) {
		switch {
		case f.Level == silent:
		case f.Level < holdsFrom:
			if once(f.Key) && once(f.Package, f.Path, f.Line) {
				c.notes = append(c.notes, f.Clause())
			}
		case !once(f.Package, f.Path, f.Line, f.Text, f.ByScript): // A reviewer sees the whole line.
		case f.ByScript:
			c.scripts = append(c.scripts, f.Action)
		default:
			c.hooks = append(c.hooks, f.Action)
		}
	}
	c.compareHooks(older, newer)
	return c
}

// news returns the facts that OLD lacks, the gravest first.
func news(o owner, older, newer *reading) (facts []fact) {
	had := map[string]bool{}
	for _, f := range older.Facts {
		had[f.Key] = true
	}
	for _, f := range newer.Facts {
		if had[f.Key] {
			continue
		}
		if f.IfOwn != 0 && o.owns(f.Concerns, f.Taken) {
			f.Level = f.IfOwn
		}
		if f.Lifts != "" && had[f.Lifts] {
			f.Level = max(f.Level, grave)
		}
		facts = append(facts, f)
	}
	slices.SortStableFunc(facts, func(a, b fact) int { return cmp.Or(int(b.Level-a.Level), a.Capability.Compare(b.Capability)) })
	return facts
}

// compareHooks notes each hook that is new or changed, and gathers its commands.
func (c *comparison) compareHooks(older, newer *reading) {
	had, same, changed := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, h := range older.Hooks {
		had[unversioned(h.Path)], same[unversioned(h.Path)+string(h.Digest)] = true, true
	}
	news := map[manifest.Name]bool{}
	var added, altered []string
	for _, h := range newer.Hooks {
		name := unversioned(h.Path)
		if same[name+string(h.Digest)] {
			continue
		}
		switch news[h.Name] = true; {
		case changed[name]:
		case had[name]:
			altered = append(altered, report.Printable(h.Path+" is a changed "+h.Is))
		default:
			added = append(added, report.Printable(h.Path+" is a new "+h.Is))
		}
		changed[name] = true
	}
	c.notes = slices.Concat(c.notes, added, altered)
	c.oldCommands = slices.DeleteFunc(slices.Clone(older.Commands), func(cmd check.Hook) bool { return !changed[unversioned(cmd.Path)] })
	c.newCommands = slices.DeleteFunc(slices.Clone(newer.Commands), func(cmd check.Hook) bool {
		return !news[manifest.Name{Package: cmd.Package, Path: cmd.Path}]
	})
}

// owner tells a source's own files and packages from those of others.
type owner struct {
	older, newer map[string]bool
	// stems are the telling words in the names of the source and of its packages. NEW cannot add to those of OLD.
	stems []string
}

func ownerOf(source string, older, newer *reading) owner {
	o := owner{older: older.Owns, newer: newer.Owns, stems: stemsOf(source)}
	trusted := older.Owns
	if len(trusted) == 0 {
		trusted = newer.Owns
	}
	for name := range trusted {
		if !strings.Contains(name, "/") {
			o.stems = append(o.stems, stemsOf(name)...)
		}
	}
	slices.Sort(o.stems)
	o.stems = slices.Compact(o.stems)
	return o
}

var stem = regexp.MustCompile(`(?:lib)?([a-z]{3,})`)

func stemsOf(name string) (stems []string) {
	for _, match := range stem.FindAllStringSubmatch(name, -1) {
		if !rules.Names.Generic.MatchString(match[1]) {
			stems = append(stems, match[1])
		}
	}
	return stems
}

func (o owner) owns(name string, taken bool) bool {
	switch {
	case o.older[unversioned(name)]:
		return true
	case isCore(name):
		return false
	case o.newer[unversioned(name)] && !taken:
		return true
	}
	// The folders that all packages share say nothing of whose a file is.
	name = strings.ToLower(rules.Names.Shared.ReplaceAllString(name, ""))
	return slices.ContainsFunc(o.stems, func(stem string) bool { return strings.Contains(name, stem) })
}

// isCore reports whether a package, a program or a unit is one on which every system relies.
func isCore(name string) bool {
	if !strings.Contains(name, "/") {
		return rules.Names.Packages.MatchString(name)
	}
	return rules.Names.Files.MatchString(path.Clean(usrmerge.Path(name)))
}
