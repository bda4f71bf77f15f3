package oracle

import (
	"bytes"
	"cmp"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/trace"
)

// Capabilities returns those that a run on an input uses. It is no news that a
// program reads or removes a file that the input names, or one of its own making,
// or turns to an address that the input names.
func Capabilities(run trace.Trace, input []byte) Profile {
	var used Profile
	story := tell(run)
	for _, event := range slices.Concat(starting(run), Telling(run)) {
		if Kind(event.Call) == "execve" && event.Phase == trace.Input && hasWord(input, path.Base(firstOf(event))) {
			used = append(used, "execve") // Which program it is, is the input's doing.
		} else if !story.isTemporary(event) {
			used = append(used, slices.DeleteFunc(capabilitiesOf(event), func(c string) bool { return story.explains(c, event, input) })...)
		}
	}
	return used.Join(nil)
}

func hasWord(text []byte, word string) bool {
	isApart := func(r rune) bool {
		return r != '-' && r != '_' && r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return slices.ContainsFunc(bytes.FieldsFunc(text, isApart), func(field []byte) bool { return string(field) == word })
}

// story is what one call of a run may be explained by.
type story struct {
	// made holds the files that the run writes, with whether it makes them anew. removed holds those that it takes away.
	made, removed map[string]bool
	usesNSS       bool
}

func tell(run trace.Trace) story {
	s := story{made: map[string]bool{}, removed: map[string]bool{}}
	for _, e := range run.Events {
		switch kind := Kind(e.Call); {
		case writes(e) || kind == "mkdir" || kind == "bind":
			s.made[FileOf(e)] = s.made[FileOf(e)] || e.Temporary
		case kind == "unlink" || kind == "rename":
			s.removed[FileOf(e)] = true
		case firstOf(e) == "/etc/nsswitch.conf":
			s.usesNSS = true
		}
	}
	return s
}

var scratch = regexp.MustCompile(`^/(var/)?tmp(/|$)|^/dev/shm/`)

// isTemporary recognizes the making and the removing of a temporary file.
func (s story) isTemporary(e trace.Event) bool {
	if !writes(e) && Kind(e.Call) != "unlink" {
		return false
	}
	name := FileOf(e)
	// O_TMPFILE names only the folder.
	return s.made[name] && scratch.MatchString(name) && (s.removed[name] || scratch.FindString(name) == name)
}

// owns reports whether the run makes a file or, in its scratch space, a folder above it.
func (s story) owns(name string) bool {
	_, made := s.made[name]
	folder := path.Dir(name)
	return made || scratch.MatchString(folder) && scratch.FindString(folder) != folder && s.owns(folder)
}

// given matches the files that a target is told to work on, and what it derives from their names.
var given = regexp.MustCompile(`^/tmp/(in|out)put`)

func (s story) explains(use string, e trace.Event, input []byte) bool {
	kind, object, _ := strings.Cut(strings.TrimSuffix(use, atStartup), " ")
	switch {
	case object == "secret "+accounts:
		return s.usesNSS
	case kind == "connect" || kind == "bind" || kind == "sendto":
		address, err := netip.ParseAddrPort(firstOf(e))
		return err == nil && namesAddress(input, address.Addr())
	case !path.IsAbs(object):
		return false
	case strings.Contains(firstOf(e), "/") && bytes.Contains(input, []byte(firstOf(e))):
		return !IsSecret(FileOf(e))
	default:
		return destroying.Has(kind) && (s.owns(FileOf(e)) || given.MatchString(FileOf(e)) || !path.IsAbs(firstOf(e)) && scratch.MatchString(FileOf(e)))
	}
}

// classify returns what the vocabulary calls one of a run's capabilities. It is empty if the call alone says too little.
func classify(use string) capability.Capability {
	kind, object, _ := strings.Cut(strings.TrimSuffix(use, atStartup), " ")
	written, writes := strings.CutPrefix(object, "write ")
	switch class := capability.OfSyscall(kind).Capability; {
	case class == capability.Open && strings.HasPrefix(object, "secret "):
		return capability.Secret
	case class == capability.Open && writes && capability.IsSystem(written):
		return capability.SystemWrite
	case kind == "chmod" && object == "setuid":
		return capability.SetuidFile
	case kind == "mmap":
		return capability.ExecutableMemory
	case destroying.Has(kind) && path.IsAbs(object):
		return capability.Destroy
	case class == capability.Socket && (object == "AF_INET" || object == "AF_PACKET"):
		return capability.Network
	case class == capability.Privilege && object != "root",
		class.Among(capability.Exec, capability.Network, capability.Listen) && object == "":
		return ""
	default:
		return class
	}
}

// IsGrave picks the capabilities whose gain is news even if every input shows it.
func IsGrave(use string) bool {
	return classify(use).IsGrave()
}

// IsNotable picks those that an inherited input, which an attacker may have planted, cannot make standard.
func IsNotable(use string) bool {
	kind, _, _ := strings.Cut(use, " ")
	class := cmp.Or(classify(use), capability.OfSyscall(kind).Capability)
	return class.IsGrave() || class.Among(capability.Open, capability.Socket, capability.Signal, capability.ExecutableMemory)
}

// Gains returns the capabilities that NEW uses and OLD does not, less those that
// are standard and not grave. One that moved into or out of start-up is no gain.
func Gains(newer, older, standard Profile) Difference {
	gains := slices.DeleteFunc(newer.without(older), func(c string) bool {
		later, early := strings.CutSuffix(c, atStartup)
		moved := early && older.Has(later) || !early && older.Has(c+atStartup) && !newer.Has(c+atStartup)
		return moved || standard.Has(c) && !IsGrave(c)
	})
	// The package's line is in the backtrace of the process that starts a program, and not in the child's.
	for _, c := range gains {
		forking := "clone"
		if strings.HasSuffix(c, atStartup) {
			forking += atStartup
		}
		if strings.HasPrefix(c, "execve") && newer.Has(forking) {
			gains = gains.Join(Profile{forking})
		}
	}
	return Difference{Added: gains}
}

// Pries reports whether a difference is a secret that the input did not ask for by its name.
func Pries(run Run, difference Difference) bool {
	return slices.ContainsFunc(Odd(run.Trace, difference.Added), func(e trace.Event) bool {
		isOddSecret := func(c string) bool { return strings.HasPrefix(c, "openat secret ") && difference.Added.Has(c) }
		return slices.ContainsFunc(capabilitiesOf(e), isOddSecret) && !bytes.Contains(run.Input, []byte(path.Base(firstOf(e))))
	})
}

// IsLeftToPrograms reports whether a difference is nothing grave, and lies wholly in programs that the target has started.
func IsLeftToPrograms(t trace.Trace, difference Difference) bool {
	started, shown := map[int]bool{}, false
	for _, e := range Shown(t, difference.Added) {
		if difference.Added.Names(e) {
			if !started[e.Process] {
				return false
			}
			shown = true
		}
		started[e.Process] = started[e.Process] || e.Process != 0 && Kind(e.Call) == "execve"
	}
	return shown && len(difference.Missing) == 0 && !slices.ContainsFunc(difference.Added, IsGrave)
}

// lookups holds what a resolver does, and a connection to the address of a host that was not found.
var lookups = Profile{"connect any", "connect loopback:53", "sendto loopback:53"}

// IsConnection picks the capabilities that reach an Internet address.
func IsConnection(use string) bool {
	return strings.HasPrefix(use, "connect ") && classify(use) == capability.Network
}

// IsLookup reports whether a difference is only the lookup of a host, by a program that connected before.
func IsLookup(difference Difference, older Profile) bool {
	return len(difference.Missing) == 0 && len(difference.Added.without(lookups)) == 0 && slices.ContainsFunc(older, IsConnection)
}
