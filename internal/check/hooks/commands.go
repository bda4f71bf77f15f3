package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/check"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/lang/shell"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

// runs follows a command that a hook names.
func (x examiner) runs(at line, args []string) {
	if len(args) == 0 {
		return
	}
	x.Commands = append(x.Commands, check.Hook{Package: x.name.Package, Path: x.name.Path, Line: at.number, Args: args})
	if bareShell.MatchString(strings.Join(args, " ")) {
		x.state(at, says(damning, capability.Exec, "starts %s with nothing to run but what it is sent", args[0]).in(x.at))
	}
	x.amountsTo(at, args...)
}

var bareShell = regexp.MustCompile(`^(\S*/)?(busybox )?(a|ba|da|k|z)?sh( -+[a-z]+)*$`)

// amountsTo judges a line as the command that would do the same.
func (x examiner) amountsTo(at line, args ...string) {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = quote(arg)
	}
	x.shell(strings.Join(quoted, " "), func(int) line { return at })
}

func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func (x examiner) script(text string) {
	lines := strings.Split(text, "\n")
	x.shell(text, func(n int) line { return lineAmong(lines, n) })
}

func lineAmong(lines []string, n int) line {
	text := strings.TrimSpace(lines[min(max(n, 1), len(lines))-1])
	return line{number: n, first: text, text: strings.Join(strings.Fields(text), " ")}
}

// shell judges some text for a shell, and the package's own scripts that it runs.
func (x examiner) shell(text string, lineAt func(int) line) {
	script, err := shell.Follow([]byte(text))
	if err != nil {
		why := "it does not parse as shell"
		if errors.Is(err, shell.ErrLimit) {
			why = err.Error()
		}
		x.unreadable(line{}, digest.Key(text), why)
	}
	for _, use := range script.Uses {
		x.use(lineAt(use.Line), use)
	}
	for _, c := range script.Commands {
		x.program(lineAt(c.Line), c.Args)
		if x.place.Everywhere && !rules.Names.Plumbing.MatchString(path.Base(c.Args[0])) {
			x.state(lineAt(c.Line), says(grave, capability.Exec, "runs %s in every user's session", c.Args[0]))
		}
		x.follow(lineAt(c.Line), c)
	}
}

func (x examiner) program(at line, args []string) {
	for _, rule := range rules.Program {
		if rule.Match.MatchString(strings.Join(args, " ")) {
			x.state(at, says(rule.Level, capability.Exec, rule.Does, args[0]))
			return
		}
	}
}

// follow reads a file of the package's that a command runs. A daemon's own scripts are programs like any
// other, which the screen reads. It does not take a file for a script just because a shell is given it.
func (x examiner) follow(at line, c shell.Command) {
	names := []string{c.Args[0]}
	if !strings.Contains(c.Args[0], "/") {
		names = []string{"/usr/bin/" + c.Args[0], "/usr/sbin/" + c.Args[0]}
	}
	for _, name := range names {
		for _, e := range x.byPath[x.resolve(name)] {
			if x.followed[e.Digest] || e.ELF {
				continue
			}
			x.followed[e.Digest] = true
			data := x.content(e)
			language := lang.Identify(e.Path, e.Mode&0o111 != 0, data)
			if language == lang.Shell && (x.place == scriptsPlace || x.place.Everywhere) || language != lang.Shell && (c.Sourced || language == "") {
				inner := x
				inner.name = manifest.Name{Package: cmp.Or(e.Package, x.name.Package), Path: e.Path}
				inner.caller = cmp.Or(x.caller, &report.Action{Package: x.name.Package, Path: x.name.Path, Line: at.number, Text: cut(at.first)})
				inner.script(string(data))
			}
		}
	}
}

var (
	address = regexp.MustCompile(`^\w+://[^/]*`)
	bySgid  = regexp.MustCompile(`(^| )(0*[23][0-7]{3}|g[+=]\w+) `)
)

func (x examiner) use(at line, u capability.Use) {
	target := u.Subject[strings.LastIndex(u.Subject, " ")+1:]
	i := slices.IndexFunc(rules.Use, func(r useRule) bool {
		return (r.Capability == "" || r.Capability == u.Capability) && matches(r.Via, u.Via) && matches(r.Subject, u.Subject) &&
			(!r.Access || capability.GrantsAccess(target)) && (!r.Script || x.place == scriptsPlace)
	})
	rule := rules.Use[i]
	f := says(rule.Level, u.Capability, "can %s", describe(u)).about(target, rule.Own)
	f.Taken = rule.Taken
	subject := u.Subject
	switch {
	case u.Capability == capability.Network:
		subject = cmp.Or(address.FindString(subject), subject)
	case strings.HasPrefix(subject, "/"):
		subject = unversioned(subject)
	}
	if strings.Trim(subject, shell.Unknown+"/ ") == "" || u.Capability.Among(capability.Eval, capability.Privilege) {
		subject += at.text // One such use must not excuse all others.
	}
	f.Key = fmt.Sprintln(x.place == scriptsPlace, u.Capability, rule.Level, subject)
	if u.Capability == capability.SetuidFile && u.Via != "setcap" && path.IsAbs(target) {
		f = x.bit(f, target, bySgid.MatchString(u.Subject))
	}
	x.state(at, f)
}

// bit judges a setuid or setgid bit by the file that gets it. On a folder, setgid only hands on the group.
func (x examiner) bit(f fact, target string, isSetgid bool) fact {
	how := "setuid"
	if isSetgid {
		how = "setgid"
	}
	f.Key = bitKey(target, how)
	if isSetgid && x.byPath[x.resolve(target)] == nil && !capability.IsRunBySystem(target) && !strings.Contains(target, "/tmp/") {
		f.Level, f.IfOwn, f.Key = noted, 0, "folder "+unversioned(target)
	}
	return f
}

// describe completes "the file can ...".
func describe(u capability.Use) string {
	switch does := rules.Does[u.Capability]; {
	case u.Via == "dpkg-divert":
		return "divert " + u.Subject
	case does == "" || u.Subject == "":
		return u.Capability.Can() + ", with " + u.Call()
	default:
		return fmt.Sprintf(does, u.Subject)
	}
}
