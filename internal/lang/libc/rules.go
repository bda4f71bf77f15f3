package libc

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

// These have the same values on all of Debian's processors.
const (
	accessModes = 3
	setID       = 0o6000
	protExec    = 4
	streamOut   = 0x11 // std::ios::out and app
)

var rules = map[string]func(*judgement){
	"run":        func(j *judgement) { j.eachText(func(string) capability.Capability { return j.usual() }) },
	"read":       func(j *judgement) { j.opens(false) },
	"write":      func(j *judgement) { j.opens(true) },
	"open":       func(j *judgement) { j.opens(j.detail.hasBit(accessModes)) },
	"stream":     func(j *judgement) { j.opens(j.detail.hasBit(streamOut)) },
	"fopen":      (*judgement).fopen,
	"remove":     (*judgement).remove,
	"chmod":      (*judgement).chmod,
	"load":       (*judgement).load,
	"lookup":     (*judgement).lookup,
	"protect":    (*judgement).protect,
	"socket":     (*judgement).socket,
	"address":    (*judgement).address,
	"message":    func(j *judgement) { j.add(capability.Network, "") },
	"socketcall": (*judgement).socketcall,
}

func (a Argument) hasBit(bits uint64) bool {
	return slices.ContainsFunc(a.Numbers, func(n uint64) bool { return n&bits != 0 })
}

// eachText adds what each constant subject gives, and what "" gives if the subject may be another.
func (j *judgement) eachText(gives func(text string) capability.Capability) {
	for _, text := range j.subject.Texts {
		j.add(gives(text), text)
	}
	if j.subject.Computed || len(j.subject.Texts) == 0 {
		j.add(gives(""), "")
	}
}

// Absolute returns the path that a constant names, or "". A dot file at the root, or behind a gap to fill,
// is taken to lie in a user's home.
func Absolute(text string) string {
	for _, home := range []string{"%s/", "~/", "$HOME/", "/"} {
		if rest, found := strings.CutPrefix(text, home+"."); found && rest != "" && rest[0] != '/' && rest[0] != '.' {
			return path.Clean("/home/user/." + rest)
		}
	}
	if atHome := "/home/user/" + text; strings.HasPrefix(text, ".ssh/") || strings.HasPrefix(text, ".aws/") {
		return path.Clean(atHome)
	}
	if !strings.HasPrefix(text, "/") {
		return ""
	}
	return path.Clean(text)
}

func (j *judgement) opens(writes bool) {
	j.eachText(func(text string) capability.Capability {
		if c := capability.OfOpening(Absolute(text), writes); c != capability.Open || j.usual() == "" {
			return c
		}
		return j.usual()
	})
}

func (j *judgement) fopen() {
	j.opens(slices.ContainsFunc(j.detail.Texts, func(mode string) bool { return strings.ContainsAny(mode, "wa+") }))
}

func (j *judgement) remove() {
	j.eachText(func(text string) capability.Capability {
		if at := Absolute(text); capability.IsSystem(at) || strings.HasPrefix(at, "/var/log/") {
			return capability.Destroy
		}
		return capability.Remove
	})
}

func (j *judgement) chmod() {
	const othersWrite = 0o002
	j.eachText(func(text string) capability.Capability {
		switch at := Absolute(text); {
		case j.detail.hasBit(setID):
			return capability.SetuidFile
		case capability.SecretIn(at) != "", capability.IsSystem(at) && j.detail.hasBit(othersWrite):
			return capability.SystemWrite
		default:
			return capability.Permissions
		}
	})
}

// lookup takes a constant name for a call of that function, with any arguments.
func (j *judgement) lookup() {
	for _, symbol := range j.subject.Texts {
		if name := Plain(symbol); name == j.name {
			j.add(capability.Unresolved, symbol)
		} else if name != "sendmsg" && name != "sendmmsg" {
			j.add(capability.OfFunction(name), symbol)
		}
	}
	if j.subject.Computed || len(j.subject.Texts) == 0 {
		j.add(capability.Unresolved, "")
	}
}

// ExecutableMemory is the subject of a call that makes memory so.
const ExecutableMemory = "PROT_EXEC"

func (j *judgement) protect() {
	if j.detail.hasBit(protExec) {
		j.add(capability.Eval, ExecutableMemory)
	} else if j.detail.Computed {
		j.add(capability.ExecutableMemory, "")
	}
}

var (
	// unshipped matches where no package has put a library.
	unshipped = regexp.MustCompile(`^/(proc|dev|tmp|var/tmp)/`)
	// startup matches the files whose content is run unasked, and that little honest code has reason to name.
	startup = regexp.MustCompile(`^/(etc/(ld\.so\.preload|cron|rc\.local|bash\.bashrc)|var/spool/cron)|/\.(bashrc|bash_profile|zshrc)$`)
)

func (j *judgement) load() {
	j.eachText(func(text string) capability.Capability {
		if unshipped.MatchString(Absolute(text)) {
			return capability.Eval
		}
		return capability.Load
	})
}

// Mention returns what it gives that code holds a string, which it may use in a way that is not followed.
func Mention(text string) (capability.Use, bool) {
	const longest = 200
	if len(text) > longest || !strings.Contains(text, "/") || strings.ContainsAny(text, " \t\n") {
		return capability.Use{}, false
	}
	use := capability.Use{Capability: capability.Secret, Via: "a string", Subject: text}
	if startup.MatchString(Absolute(text)) {
		use.Capability = capability.SystemWrite
		return use, true
	}
	return use, capability.SecretIn(Absolute(text)) != ""
}
