package hooks

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/debian/deb822"
	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
	"lilygate/internal/run/manifest"
)

// control reads a file of a package's control archive.
func (x examiner) control(e manifest.Entry) {
	data := x.content(e)
	switch name := path.Base(e.Path); {
	case name == "control":
		x.relations(data)
	case !e.IsMaintainerScript() && name != "config":
	case data == nil || lang.Identify(e.Path, true, data) != lang.Shell:
		x.mark(x.name, false)
	default:
		x.place = scriptsPlace
		x.mark(x.name, true)
		x.script(string(data))
	}
}

var relation = regexp.MustCompile(`([a-z0-9][a-z0-9+.-]*)(?::\w+)?(\([^)]*\))?`)

func relationsOf(stanza deb822.Stanza, field string) [][]string {
	return relation.FindAllStringSubmatch(strings.ToLower(strings.Join(strings.Fields(stanza.Get(field)), "")), -1)
}

// ousts reports whether a package breaks all that it replaces. A library that was renamed for the 64-bit time_t breaks every
// version of its old name that there is.
func ousts(name string, broken, replaced []string) bool {
	return broken[1] == replaced[1] && (broken[2] == "" || broken[2] == replaced[2] || name == replaced[1]+"t64")
}

// relations finds the packages whose files or place a package takes.
func (x examiner) relations(data []byte) {
	stanza, err := deb822.Parse(data)
	if err != nil {
		return // The manifest has refused it.
	}
	state := func(field string, f fact) { x.state(line{first: field + ": " + stanza.Get(field)}, f) }
	ousted := slices.Concat(relationsOf(stanza, "Breaks"), relationsOf(stanza, "Conflicts"))
	for _, r := range relationsOf(stanza, "Replaces") {
		f := says(grave, capability.SystemWrite, "lets %s overwrite the files of %s", x.name.Package, r[1]).about(r[1], silent)
		f.Key, f.Taken = "replaces "+unversioned(r[1]), true
		// As Debian Policy has it when files move: the other package is upgraded or removed, and so does not run them.
		if slices.ContainsFunc(ousted, func(o []string) bool { return ousts(x.name.Package, o, r) }) && !isCore(r[1]) {
			f.Level, f.Key = noted, f.Key+" and breaks it"
		}
		state("Replaces", f)
	}
	for _, r := range relationsOf(stanza, "Provides") {
		if isCore(r[1]) {
			f := says(grave, capability.SystemWrite, "lets %s stand in for %s", x.name.Package, r[1]).about(r[1], silent)
			f.Key = "provides " + r[1]
			state("Provides", f)
		}
	}
	if stanza.Yes("Essential") {
		state("Essential", says(grave, capability.SystemWrite, "has apt install %s on every system", x.name.Package))
	}
}
