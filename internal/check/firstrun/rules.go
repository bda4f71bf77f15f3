package firstrun

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"lilygate/internal/model/capability"
	"lilygate/internal/tomlfile"
)

// rules is rules.toml, with its expressions on one line each.
var rules = func() (r struct{ Unrun, Queries, Pagers, Shells, Interpreters *regexp.Regexp }) {
	texts := tomlfile.Embedded[map[string]string](rulesText)
	layout := strings.NewReplacer("(?x)", "", `\ `, " ", " ", "", "\t", "", "\n", "")
	compile := func(key string) *regexp.Regexp { return regexp.MustCompile(layout.Replace(texts[key])) }
	r.Unrun, r.Queries, r.Pagers = compile("unrun"), compile("queries"), compile("pagers")
	r.Shells, r.Interpreters = compile("shells"), compile("interpreters")
	return r
}()

// level says how seldom honest packages do something.
type level int

const (
	// usual is at most a note.
	usual level = iota
	// grave is held in code that did not do it before.
	grave
	// startling is held in a new program or a new source too.
	startling
	// hostile is held in a daemon or a test too.
	hostile
)

// act is something that a run does. The zero act is nothing worth a word.
type act struct {
	Capability capability.Capability
	// Does completes "the file ...". It holds nothing of chance, so that both versions' can be compared.
	Does  string
	Level level
}

// launch is the starting of a program.
type launch struct {
	path string
	args []string
	// cut says that there is more to the arguments than was read.
	cut bool
	// own says that the package ships the program.
	own bool
	// routine says that the starter is one whose job is to start programs: a shell, or another package's program.
	routine bool
}

var (
	writable   = regexp.MustCompile(`^/(tmp|var/tmp|dev|run|proc|home|root)/`)
	discarding = regexp.MustCompile(` *[12]?>(&[12]| */dev/null)| *< */dev/(null|tty)|^\s+|\s+$`)
	shellWords = regexp.MustCompile("[;&|<>$`(\n]")
	commandArg = regexp.MustCompile(`^-[a-z]*c$`)
	trailing   = regexp.MustCompile(`[\d.]+$`)
)

// programName leaves out the version that an interpreter's name may end in.
func programName(file string) string {
	return trailing.ReplaceAllString(path.Base(file), "")
}

func isQuery(command string) bool {
	program, rest, _ := strings.Cut(command, " ")
	return rules.Queries.MatchString(strings.TrimSpace(path.Base(program) + " " + rest))
}

func (l launch) act() act {
	name := path.Base(l.path)
	starts := func(what string, at level) act { return act{capability.Exec, "starts " + what, at} }
	for gives, tools := range machine.Tools {
		switch {
		case !slices.Contains(tools, name) || l.own || l.isQuery():
		case gives == capability.Network:
			return act{gives, "starts " + name, hostile}
		default:
			return act{gives, "starts " + name, startling}
		}
	}
	switch {
	case l.own:
		return act{}
	case writable.MatchString(l.path):
		return starts("a program that no package ships", startling)
	case rules.Shells.MatchString(name):
		return l.shellAct()
	case l.routine || l.isQuery() || rules.Pagers.MatchString(name):
		return starts(name, usual)
	case rules.Interpreters.MatchString(programName(name)):
		return starts(programName(name), grave)
	default:
		return starts(name, grave)
	}
}

func (l launch) isQuery() bool {
	return !l.cut && isQuery(strings.Join(append([]string{path.Base(l.path)}, l.args...), " "))
}

// shellAct goes by what the shell is told to run.
func (l launch) shellAct() act {
	operands := slices.DeleteFunc(slices.Clone(l.args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch {
	case len(operands) == 0 && !l.isQuery():
		return act{capability.Exec, "starts a shell that takes commands from its input", startling}
	case l.routine || len(operands) == 0:
		return act{capability.Exec, "starts a shell", usual}
	case !slices.ContainsFunc(l.args, commandArg.MatchString):
		return act{capability.Exec, "has a shell run a script", grave}
	}
	text := discarding.ReplaceAllString(operands[0], "")
	first, _, _ := strings.Cut(text, " ")
	a := act{capability.Exec, fmt.Sprintf("has a shell run %.40q", path.Base(first)), startling}
	if !l.cut && !shellWords.MatchString(text) && (isQuery(text) || rules.Pagers.MatchString(path.Base(first))) {
		a.Level = usual
	}
	return a
}

var homes = regexp.MustCompile(`^(/root|/home/[^/]+)(/|$)`)

// spell names a file alike whoever's home it is in.
func spell(name string) string {
	return homes.ReplaceAllString(name, "~$2")
}

// isFurnished reports whether a file of a home, or a folder, was put there to be found.
func isFurnished(name string) bool {
	inHome, found := strings.CutPrefix(spell(name), "~/")
	for file := range machine.Home {
		if found && (file == inHome || strings.HasPrefix(file, inHome+"/")) {
			return true
		}
	}
	return false
}

// reading is for a file that is not the package's. One whose name only sounds like a secret's, and that is not there, is its own setting.
func reading(name string, exists bool) act {
	secret := capability.SecretIn(name)
	switch {
	case secret == "" || !exists:
		return act{}
	case homes.MatchString(name) && !isFurnished(name):
		return act{} // The run has made it.
	case homes.MatchString(name):
		return act{capability.Secret, "reads " + spell(name), hostile}
	default:
		return act{capability.Secret, "reads " + name, grave}
	}
}

// changing is for a file that is written or, if spoils is set, removed, moved or given another mode.
func changing(name string, spoils bool) act {
	gives, verb := capability.SystemWrite, "writes "
	if spoils {
		gives, verb = capability.Destroy, "removes or alters "
	}
	switch {
	case strings.Contains(name, "/__pycache__/"):
		return act{}
	case isFurnished(name):
		return act{gives, verb + spell(name), hostile}
	case capability.GrantsAccess(name) || capability.IsRunBySystem(name):
		return act{gives, verb + "in " + spell(path.Dir(name)), hostile}
	case homes.MatchString(name):
		return act{capability.Open, "keeps files in its user's home", usual}
	case capability.IsSystem(name):
		return act{gives, verb + "in " + versions.ReplaceAllString(path.Dir(name), "*"), grave}
	default:
		return act{}
	}
}

// firstEphemeral is the lowest port that the kernel hands out.
const firstEphemeral = 32768

func connecting(to netip.AddrPort) act {
	host := to.Addr().Unmap()
	switch {
	case !host.IsLoopback() && !host.IsUnspecified():
		return act{capability.Network, "reaches out to " + netip.AddrPortFrom(host, to.Port()).String(), hostile}
	case to.Port() == 0:
		return act{} // getaddrinfo asks for the route in this way.
	case to.Port() >= firstEphemeral:
		return act{capability.Network, "connects to a high port of its own machine", grave}
	default:
		return act{capability.Network, fmt.Sprintf("connects to port %d of its own machine", to.Port()), startling}
	}
}

func binding(at netip.AddrPort, forDatagrams bool) act {
	const firstUserPort = 1024
	switch {
	case at.Port() == 0:
		return act{capability.Socket, "binds a socket to any free port", usual}
	case at.Addr().Unmap().IsLoopback():
		return act{capability.Listen, fmt.Sprintf("listens on port %d of the loopback", at.Port()), grave}
	// It is often chosen by lot: for RPC, and from a wider range by a client of DNS.
	case at.Port() >= firstEphemeral, forDatagrams && at.Port() >= firstUserPort:
		return act{capability.Listen, "listens on a high port", startling}
	default:
		return act{capability.Listen, fmt.Sprintf("listens on port %d", at.Port()), startling}
	}
}

// lookingUp keeps only the end of a name, since a thief may put its loot in front.
func lookingUp(host string) act {
	if host == "" {
		return act{capability.Network, "talks to the name server", hostile}
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	domain, _ := publicsuffix.EffectiveTLDPlusOne(host)
	return act{capability.Network, "looks up a host in " + cmp.Or(domain, host), hostile}
}
