package hooks

import (
	"archive/tar"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/debian/usrmerge"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

// maxText is the length at which a line is cut in a report.
const maxText = 300

// examiner adds what one file has the system do to a reading.
type examiner struct {
	*shipment
	*reading
	name manifest.Name
	// place and at say where the system finds it. A maintainer script has no place.
	place *place
	at    string
	// followed holds the scripts that it leads to. In one of those, caller is the line at which that began.
	followed map[digest.Digest]bool
	caller   *report.Action
}

// line is one of a file, with those that continue it.
type line struct {
	number int
	// text has single spaces, and first is the line as it stands.
	text, first string
}

func cut(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxText)], "")
}

func (x examiner) state(at line, f fact) {
	f.Package, f.Path, f.Line, f.Text, f.Does = x.name.Package, x.name.Path, at.number, cut(at.first), cut(f.Does)
	if f.ByScript = x.place == scriptsPlace; x.place != nil {
		f.Capability = cmp.Or(f.Capability, x.place.Capability, capability.Exec)
	}
	if f.Caller = x.caller; f.Caller != nil {
		f.When = "when " + f.Caller.File() + " runs it"
	}
	x.Facts = append(x.Facts, f)
}

// says returns a fact whose key is what it says.
func says(l level, c capability.Capability, format string, args ...any) fact {
	f := fact{Level: l, Key: fmt.Sprintf(format, args...)}
	f.Capability, f.Does = c, f.Key
	return f
}

// about gives a fact another level where a file or a package is the source's own.
func (f fact) about(name string, ifOwn level) fact {
	f.Concerns, f.IfOwn = name, ifOwn
	return f
}

// in makes a fact one of a certain file.
func (f fact) in(name string) fact {
	f.Key = unversioned(name) + " " + f.Key
	return f
}

// hook reads a file if it is in a place where the system looks.
func (x examiner) hook(e manifest.Entry, at string) {
	i := slices.IndexFunc(rules.Place, func(p *place) bool { return p.Paths.MatchString(at) })
	if i < 0 || e.Type == tar.TypeDir {
		return
	}
	x.place, x.at = rules.Place[i], at
	files := []manifest.Entry{e}
	if e.Type == tar.TypeSymlink {
		files = x.byPath[x.resolve(at)]
	}
	if len(files) == 0 {
		x.Hooks = append(x.Hooks, hook{Name: x.name, Is: x.place.Is, Digest: digest.Key(usrmerge.Path(e.Link))})
		if x.place.Level >= grave || capability.GrantsAccess(at) {
			x.state(line{}, says(max(x.place.Level, grave), "", "is %s that leads to %s", x.place.one(), x.resolve(at)).in(at))
		}
	}
	for _, file := range files {
		x.Hooks = append(x.Hooks, hook{Name: x.name, Is: x.place.Is, Digest: file.Digest})
		x.hookFile(file)
	}
}

func (x examiner) hookFile(file manifest.Entry) {
	data, p := x.content(file), x.place
	if p.Level != 0 {
		f := says(p.Level, "", "is %s", p.one())
		f.Key += string(file.Digest)
		x.state(line{}, f)
	}
	if p.Starts != nil {
		args := slices.Clone(p.Starts)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "FILE", x.at)
		}
		x.Commands = append(x.Commands, check.Hook{Package: x.name.Package, Path: x.name.Path, Args: args})
	}
	switch language := lang.Identify(x.at, true, data); {
	case p.Form == "" && p.Line == nil:
	case p.Form == "script" && (file.ELF || language != "" && language != lang.Shell):
		x.mark(x.name, false)
	case data == nil:
		x.unreadable(line{}, file.Digest, "it is too large, or is not text")
	default:
		x.mark(x.name, true)
		if read := forms[p.Form]; read != nil {
			read(x, string(data))
		}
		x.byRules(string(data))
	}
}

// unreadable holds a file that the system may yet make sense of.
func (x examiner) unreadable(at line, content digest.Digest, why string) {
	f := says(damning, capability.Unresolved, "cannot be read (%s)", why)
	f.Key = string(content)
	x.state(at, f)
	x.mark(x.name, false)
}
