package reach

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"lilygate/internal/model/capability"
)

// Library says what the names of a language and of its common libraries mean. lang/python/library.toml explains it.
type Library struct {
	exact, methods map[string]meaning
	// prefixes goes by all but the last part of a name.
	prefixes map[string][]prefix
	// parents holds the modules and classes that have a member which does something grave.
	parents map[string]bool
	names   map[string][]string
}

type prefix struct {
	start string
	meaning
}

// meaning has the key under which each table lists a name.
type meaning struct {
	does                   capability.Capability
	files, computes, finds string
	gives                  Source
}

var keys = map[string][]string{
	"files":    {"open", "read", "write", "copy", "remove", "mode"},
	"computes": strings.Fields("same upper path format join replace reverse characters base64 hex rot13 inflate compare tame"),
	"finds":    {"module", "member", "function", "method", "members"},
	"names":    {"global", "load", "constructor", "build", "main", "prologue"},
}

var sources = map[string]Source{
	"request": Request, "environment": Environment, "home": home, "host": Host, "date": Date, "chance": Chance, "hash": Hash, "decoded": Decoded,
}

// ParseLibrary reads a language's library.toml.
func ParseLibrary(text string) (*Library, error) {
	var tables map[string]map[string]string
	if err := toml.Unmarshal([]byte(text), &tables); err != nil {
		return nil, err
	}
	l := &Library{
		exact: map[string]meaning{}, methods: map[string]meaning{}, prefixes: map[string][]prefix{},
		parents: map[string]bool{}, names: map[string][]string{},
	}
	for table, entries := range tables {
		for key, listed := range entries {
			m, known := meaningOf(table, key)
			switch {
			case !known:
				return nil, fmt.Errorf("there is no key %s.%s", table, key)
			case table == "names":
				l.names[key] = strings.Fields(listed)
			default:
				for name := range strings.FieldsSeq(listed) {
					l.define(name, m)
				}
			}
		}
	}
	for _, some := range l.prefixes {
		slices.SortFunc(some, func(a, b prefix) int { return strings.Compare(a.start, b.start) })
	}
	return l, nil
}

func meaningOf(table, key string) (m meaning, known bool) {
	switch table {
	case "does":
		return meaning{does: capability.Capability(key)}, slices.Contains(capability.All(), capability.Capability(key))
	case "gives":
		return meaning{gives: sources[key]}, sources[key] != 0
	case "files":
		m.files = key
	case "computes":
		m.computes = key
	case "finds":
		m.finds = key
	}
	return m, slices.Contains(keys[table], key)
}

func (l *Library) define(name string, m meaning) {
	parent, last := split(name)
	switch start, isPrefix := strings.CutSuffix(last, "*"); {
	case strings.HasPrefix(name, "."):
		l.methods[name[1:]] = l.methods[name[1:]].and(m)
		if before, _, isPair := strings.Cut(name[1:], "."); isPair {
			l.methods[before] = l.methods[before].and(meaning{})
		}
		return
	case isPrefix:
		l.prefixes[parent] = append(l.prefixes[parent], prefix{start, m})
	default:
		l.exact[name] = l.exact[name].and(m)
	}
	l.parents[parent] = l.parents[parent] || m.does.Among(capability.Exec, capability.Eval)
}

func (m meaning) and(other meaning) meaning {
	or := func(a, b string) string { return max(a, b) } // The tables come in no order.
	return meaning{
		does:  capability.Capability(or(string(m.does), string(other.does))),
		files: or(m.files, other.files), computes: or(m.computes, other.computes), finds: or(m.finds, other.finds), gives: m.gives | other.gives,
	}
}

// split returns all but the last part of a dotted name, and that.
func split(name string) (parent, last string) {
	i := strings.LastIndexByte(name, '.')
	return name[:max(i, 0)], name[i+1:]
}

// lookUp returns what a value's names mean, and the first that means anything.
func (l *Library) lookUp(names []string) (m meaning, by string) {
	for _, name := range names {
		found := l.exact[name]
		parent, last := split(name)
		for _, p := range l.prefixes[parent] {
			if strings.HasPrefix(last, p.start) {
				found = found.and(p.meaning)
			}
		}
		if found == (meaning{}) && parent != "" { // A method may be listed with the one before it.
			found = l.methods[last].and(l.methods[name[strings.LastIndexByte(parent, '.')+1:]])
		}
		if found != (meaning{}) && (by == "" || m.does == "" && found.does != "") {
			by = name
		}
		m = m.and(found)
	}
	return m, by
}

func (l *Library) lists(key, name string) bool {
	return slices.Contains(l.names[key], name)
}

// qualify names a member. Something global, such as globalThis, is left out.
func (l *Library) qualify(parent, member string) string {
	if l.lists("global", parent) {
		return member
	}
	return parent + "." + member
}

// plain does the same for a whole name.
func (l *Library) plain(name string) string {
	if first, rest, found := strings.Cut(name, "."); found && l.lists("global", first) {
		return l.plain(rest)
	}
	return name
}
