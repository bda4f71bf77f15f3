package install

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/check/oracle"
	"lilygate/internal/model/report"
	"lilygate/internal/model/trace"
)

var (
	// plumbing matches the programs that do nothing but what shows in their own calls.
	plumbing = regexp.MustCompile(`^((ba|da)?sh|perl|python[\d.]*|dpkg(-query|-trigger|-maintscript-helper)?|frontend|.*\.(pre|post)(inst|rm)|(pre|post)(inst|rm)|` +
		`sed|[ef]?grep|[gm]?awk|cat|cut|tr|sort|uniq|head|tail|wc|cmp|diff|find|xargs|env|getent|id|which|test|stat|readlink|realpath|basename|dirname|` +
		`md5sum|mktemp|rm|rmdir|mv|cp|ln|mkdir|touch|install|chmod|chown|locale|stty)$`)
	bookkeeping = regexp.MustCompile(`^/(tmp|dev|proc|run|var/(tmp|log|lock|lib/(dpkg|ucf)|cache))/|^/etc/ld\.so\.cache|\.(dpkg-\w+|lock)$`)
	// passing matches what differs from one installation to the next.
	passing = regexp.MustCompile(`/tmp/\S+|/sed\w{6}$|\.\w{6}$|\d[\w.+~:-]*`)
)

// scriptVerbs is in order of alarm.
var scriptVerbs = []string{"reach", "set", "read", "write", "run", "delete"}

// ScriptNews returns what NEW's maintainer scripts do and OLD's do not, the gravest first. Each completes "the scripts ...".
func ScriptNews(older, newer []trace.Event) (news []string) {
	known := map[string]bool{}
	for i, e := range slices.Concat(older, newer) {
		deed := scriptDeed(e)
		key := deed
		if !strings.HasPrefix(deed, "reach ") {
			key = passing.ReplaceAllString(deed, "0")
		}
		if deed != "" && !known[key] && i >= len(older) {
			news = append(news, report.Printable(deed))
		}
		known[key] = true
	}
	rank := func(deed string) int { return slices.Index(scriptVerbs, strings.Fields(deed)[0]) }
	slices.SortStableFunc(news, func(a, b string) int { return rank(a) - rank(b) })
	return news
}

// scriptDeed is empty for a call that is of no note.
func scriptDeed(e trace.Event) string {
	if len(e.Args) == 0 {
		return ""
	}
	file, last := oracle.FileOf(e), e.Args[len(e.Args)-1]
	touching := func(verb, name string) string {
		if bookkeeping.MatchString(name) {
			return ""
		}
		return verb + " " + name
	}
	switch kind := oracle.Kind(e.Call); kind {
	case "execve":
		if program := path.Base(e.Args[0]); !plumbing.MatchString(program) {
			return strings.Join(append([]string{"run", program}, e.Args[1:]...), " ")
		}
	case "connect", "bind", "sendto":
		if _, err := netip.ParseAddrPort(last); err == nil {
			return "reach " + last
		}
	case "setxattr", "fsetxattr":
		if last == "security.capability" {
			return "set file capabilities"
		}
	case "chmod":
		if oracle.SetsID(e) {
			return "set the mode of " + file + " to " + last
		}
	case "rename", "link", "linkat", "symlink", "symlinkat":
		return touching("write", path.Clean(last))
	case "unlink", "rmdir":
		return touching("delete", file)
	case "openat", "truncate":
		if kind == "truncate" || last != "read" {
			return touching("write", file)
		} else if oracle.IsSecret(file) {
			return "read " + file
		}
	}
	return ""
}
