package hooks

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

// setting is a line of a unit. go-systemd's reader gives no line numbers, and unlike systemd
// it drops the line after a comment that ends in a backslash.
type setting struct {
	line
	name, value string
}

var semicolonComment = regexp.MustCompile(`(?m)^[ \t]*[;#].*`)

func settingsOf(text string) (settings []setting) {
	for _, l := range linesOf(semicolonComment.ReplaceAllString(text, "#"), true) {
		if name, value, found := strings.Cut(l.text, "="); found {
			settings = append(settings, setting{line: l, name: strings.TrimSpace(name), value: strings.TrimSpace(value)})
		}
	}
	return settings
}

// steering matches the settings by which a drop-in changes what a service runs, or as whom.
var steering = regexp.MustCompile(`^(Exec(Start|Stop|Reload|Condition|SearchPath)|Environment|User$|Group$|Supplementary|Ambient|Bind(ReadOnly)?Paths|Root(Directory|Image)|Standard(In|Out)put|PAMName)`)

// unit reads a unit, a drop-in, or a service of D-Bus.
func (x examiner) unit(text string) {
	settings := settingsOf(text)
	unit, dir := path.Base(x.at), path.Dir(x.at)
	amended, isDropIn := strings.CutSuffix(path.Base(dir), ".d")
	if isDropIn {
		unit, dir = amended, path.Dir(dir)
	}
	// One in /etc hides that of the same name in /usr.
	overrides, original := isDropIn || !strings.HasPrefix(dir, "/usr/"), path.Join("/usr/lib/systemd", path.Base(dir), unit)
	user, environment := x.surroundings(unit, settings)
	for _, s := range settings {
		if overrides && steering.MatchString(s.name) && s.value != "" {
			x.state(s.line, says(grave, capability.Privilege, "gives %s the setting %s", unit, s.text).about(original, silent))
		}
		if name := s.name; name == "Exec" || strings.HasPrefix(name, "Exec") && steering.MatchString(name) && name != "ExecSearchPath" {
			x.exec(s, environment)
		}
		if s.name == "ExecStart" && !isDropIn && x.place.AsRoot {
			x.identity(s.line, unit, user)
		}
	}
}

// surroundings returns whom a unit runs its commands as, and with which variables.
func (x examiner) surroundings(unit string, settings []setting) (string, map[string]string) {
	user, environment := "root", map[string]string{"$": "$"}
	for _, s := range settings {
		switch s.name {
		case "User":
			user = cmp.Or(s.value, "root")
		case "DynamicUser":
			if user == "root" && slices.Contains([]string{"yes", "true", "on", "1"}, s.value) {
				user = "nobody"
			}
		case "Environment":
			for _, w := range words(s.value) {
				name, value, _ := strings.Cut(w, "=")
				if environment[name] = value; rules.Names.Injecting.MatchString(name) {
					x.state(s.line, says(grave, capability.Load, "sets %s", w).in(unit))
				}
			}
		}
	}
	return user, environment
}

// identity holds a service that OLD ran as a user of its own, and NEW runs as root.
func (x examiner) identity(at line, unit, user string) {
	confined := says(silent, capability.Privilege, "runs as a user of its own").in(unit)
	if user != "root" && user != "0" {
		x.state(at, confined)
		return
	}
	f := says(silent, capability.Privilege, "now runs %s as root", unit)
	f.Lifts = confined.Key
	x.state(at, f)
}

func (x examiner) exec(s setting, environment map[string]string) {
	all := words(s.value)
	for len(all) > 0 {
		end := slices.Index(append(all, ";"), ";")
		var args []string
		for _, w := range all[:end] {
			expanded := os.Expand(w, func(name string) string { return cmp.Or(environment[name], "${"+name+"}") })
			switch {
			case !strings.Contains(w, "$$") && !mentionsAny(w, environment):
				args = append(args, w)
			case strings.HasPrefix(w, "$") && !strings.ContainsAny(w, "{ "):
				args = append(args, words(expanded)...)
			default:
				args = append(args, expanded)
			}
		}
		x.prefixed(s.line, args)
		all = all[min(end+1, len(all)):]
	}
}

var variable = regexp.MustCompile(`\$\{?(\w+)`)

func mentionsAny(text string, environment map[string]string) bool {
	return slices.ContainsFunc(variable.FindAllStringSubmatch(text, -1), func(m []string) bool { return environment[m[1]] != "" })
}

// prefixed follows a command whose name may start with signs for systemd.
func (x examiner) prefixed(at line, args []string) {
	if len(args) == 0 {
		return
	}
	program := strings.TrimLeft(args[0], "@-:+!|")
	signs := strings.TrimSuffix(args[0], program)
	if strings.Contains(signs, "@") && len(args) > 1 {
		args = args[1:]
	}
	if args = append([]string{program}, args[1:]...); strings.Contains(signs, "|") {
		args = []string{"/bin/sh", "-c", strings.Join(args, " ")}
	}
	x.runs(at, args)
}

var specifiers = strings.NewReplacer("%h", "/root", "%t", "/run", "%S", "/var/lib", "%C", "/var/cache", "%L", "/var/log", "%T", "/tmp", "%V", "/var/tmp", "%E", "/etc")

// columns returns as many as are asked for, with "" for "-".
func columns(l line, count int) []string {
	all := append(words(specifiers.Replace(l.text)), make([]string, count)...)[:count]
	for i := range all {
		if all[i] == "-" {
			all[i] = ""
		}
	}
	return all
}

func (x examiner) tmpfiles(text string) {
	for _, l := range linesOf(text, false) {
		c := columns(l, 7)
		kind, name, mode, user, argument := cmp.Or(c[0], "x")[:1], c[1], strings.TrimLeft(c[2], "~:"), strings.TrimLeft(c[3], ":"), c[6]
		switch kind {
		case "x", "X":
			continue
		case "c", "b":
			x.state(l, says(grave, capability.Privilege, "makes the device node %s", name))
		case "r", "R", "D", "e":
			x.amountsTo(l, "rm", "--", name)
		case "C", "L":
			x.amountsTo(l, "cp", "--", argument, name)
		case "f", "F", "w", "p", "a", "A":
			x.amountsTo(l, "tee", "--", name)
		}
		if isFolder := strings.ContainsAny(kind, "dDevqQ"); mode != "" && (!isFolder || capability.IsSystem(name)) {
			x.amountsTo(l, "chmod", mode, name)
		}
		if user != "" {
			x.amountsTo(l, "chown", user, name)
		}
		if mode != "" && rules.Names.Guarded.MatchString(name) {
			x.state(l, says(grave, capability.Secret, "gives %s the mode %s", name, mode))
		}
	}
}

func (x examiner) sysusers(text string) {
	for _, l := range linesOf(text, false) {
		c := columns(l, 3)
		user, group, _ := strings.Cut(c[2], ":")
		switch strings.TrimSuffix(c[0], "!") {
		case "u":
			x.amountsTo(l, "useradd", "--uid="+user, "--gid="+group, c[1])
		case "g":
			x.amountsTo(l, "groupadd", "--gid="+c[2], c[1])
		case "m":
			x.amountsTo(l, "adduser", c[1], c[2])
		}
	}
}
