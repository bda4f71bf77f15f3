package reach

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

var (
	writing = regexp.MustCompile(`^([rbt]*[wax+][bt+]*|\+?>>?|\+<)(:\S+)?$`)
	flag    = regexp.MustCompile(`WRONLY|RDWR|APPEND|CREAT`)
	lists   = regexp.MustCompile(`(?i)dir|walk|glob|children|entries|find`)
)

// touch records a call that acts on a path, and returns its result.
func (w *walker) touch(s site, way, via string, v value) value {
	operands := s.arguments
	if s.receiver != nil && (s.receiver.text != "" || s.receiver.items != nil || len(operands) == 0) {
		operands = s.operands()
	}
	file := at(operands, 0)
	switch way {
	case "open":
		way = "read"
		if rest, found := strings.CutPrefix(file.text, ">"); found { // Perl's two arguments.
			file.text, way = strings.TrimLeft(rest, "> "), "write"
		}
		if slices.ContainsFunc(operands[min(1, len(operands)):], isForWriting) {
			way = "write"
		}
	case "copy":
		w.actOnFile(s.Node, "read", via, file)
		way, file = "write", at(operands, 1)
	case "mode":
		if !isSetuid(at(operands, 1)) && !isSetuid(file) {
			return v
		}
		w.act(s.Node, capability.SetuidFile, via, file)
		return v
	}
	does := w.actOnFile(s.Node, way, via, file)
	switch {
	case way != "read":
	case lists.MatchString(via):
		v.from, v.text = v.from|listing, ""
	case does == capability.Secret:
		v.from |= Secret
	case identifying.MatchString(file.text):
		v.from |= Host
	default:
		v.from |= Stored
	}
	return v
}

var identifying = regexp.MustCompile(`^/(etc/(machine-id|hostname)|var/lib/dbus/machine-id|proc/sys/kernel/hostname|sys/class/(dmi|net)/)`)

func isForWriting(mode value) bool {
	const accessMode, create = 3, 0o100
	if flags, isNumber := mode.number(); isNumber {
		return flags&accessMode != 0 && flags&create != 0 && flags < 0o10000 && flags&0o70 == 0
	}
	return mode.isKnown && writing.MatchString(mode.text) || slices.ContainsFunc(mode.names, flag.MatchString)
}

func isSetuid(mode value) bool {
	const setuid, all = 0o6000, 0o7777
	n, isNumber := mode.number()
	return isNumber && n&setuid != 0 && n <= all
}

func (w *walker) actOnFile(n *syntax.Node, way, via string, file value) capability.Capability {
	for _, item := range file.items[:min(len(file.items), 8*maxAliases)] { // It may be any of a list's.
		if ofPath(way, item.text, file.from).IsGrave() {
			file.text = item.text
		}
	}
	does := ofPath(way, file.text, file.from)
	if file.hidden = file.hidden && file.from.Has(Decoded); does.IsGrave() || file.parameters != 0 || file.from.Has(Request) {
		w.act(n, does, via, file).way = way
	}
	return does
}

var (
	underHome = regexp.MustCompile(`^(~|\$HOME|\$\{HOME\})`)
	// everything matches the root or a home, and what is right below them.
	everything = regexp.MustCompile(`^(/|/home|/home/user|/root|/etc|/usr|/var)([/\x{E000}-\x{E020}*]*)$`)
	dotFile    = regexp.MustCompile(`^[\x{E000}-\x{E020}]+/\.`)
)

// ofPath says what acting on a path gives. A program may well write its own files in a home.
func ofPath(way, name string, from Source) capability.Capability {
	name = path.Clean(dotFile.ReplaceAllString(underHome.ReplaceAllString(strings.TrimLeft(name, "< "), "/home/user"), "/home/user/."))
	wide := everything.FindStringSubmatch(name)
	isSystem := capability.GrantsAccess(name) || capability.IsRunBySystem(name)
	switch {
	case way == "read" && capability.SecretIn(name) != "", way == "read" && name == "/proc/self/environ", way == "read" && globsSecret(name):
		return capability.Secret
	case way == "read":
		return capability.Open
	case wide != nil && (from.Has(listing) || way == "remove" && strings.Trim(wide[2], "/*") == ""), way == "remove" && isSystem:
		return capability.Destroy
	case way == "remove":
		return capability.Remove
	case isSystem:
		return capability.SystemWrite
	default:
		return capability.Create
	}
}

// globsSecret reports a pattern that singles out a key, as "~/.s?h/id*" does.
func globsSecret(pattern string) bool {
	matches := func(name string) bool {
		matched, _ := path.Match(pattern, name) // A malformed one matches nothing.
		return matched
	}
	return strings.ContainsAny(pattern, "*?[") && !matches("/home/user/.cache/other") && !matches("/home/user/.other") && !matches("/etc/other") &&
		slices.ContainsFunc([]string{"/home/user/.ssh/id_rsa", "/home/user/.aws/credentials", "/home/user/.netrc", "/etc/shadow"}, matches)
}
