package screen

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang"
	"lilygate/internal/lang/libc"
	"lilygate/internal/model/capability"
)

type rule struct {
	reason string
	// holds says that it makes a finding of a grave capability.
	holds   bool
	applies func(candidate) bool
}

const littleElse = "Little else in the file has changed, and "

// rules say why a use is a gain. The first that applies counts.
var rules = []rule{
	{"No file of the old version could", true, func(c candidate) bool {
		return !c.source.reached[c.use.Capability] && (!c.file.isExample() || !c.before.reached[c.use.Capability])
	}},
	{"It happens on loading, which it did not before", true, func(c candidate) bool {
		return c.use.Entry == capability.OnLoad && !c.before.onLoad[c.use.Capability] &&
			(!c.source.onLoad[c.use.Capability] || !c.isNew && !c.hasMoved())
	}},
	{"Of the old version, only programs could", true, func(c candidate) bool {
		return !c.file.isProgram() && !c.libraries.reached[c.use.Capability] && !c.isBorrowed && !c.hasMoved()
	}},
	{"It acts on something that backdoors do, and the old version did not name", true, func(c candidate) bool {
		return !c.seen[subjectOf(c.use)] && capability.IsTelling(c.use)
	}},
	{"It goes around the C library, which the old version did not", true, func(c candidate) bool {
		return !c.seen[callOf(c.use)] && isCovert(c.use)
	}},
	{"This library could not before", true, func(c candidate) bool {
		return !c.file.isProgram() && c.isNewToFile()
	}},
	{"This program could not before", true, candidate.isNewToFile},
	{littleElse + "the old one did not name this", true, func(c candidate) bool {
		return c.standsOut() && c.use.Subject != "" && !c.seen[subjectOf(c.use)] && !c.amidMuch[wholeOf(c.use)]
	}},
	{littleElse + "it has more such calls than before", true, func(c candidate) bool {
		return c.standsOut() && c.use.Subject == "" && c.added[c.use.Capability] > 0 && !c.hasMoved()
	}},
	{"The file is new, and others of the old version could", false, func(c candidate) bool {
		return c.isNew && !c.isBorrowed && !c.hasMoved()
	}},
	{"The old version could, but did not name this", false, func(c candidate) bool {
		return c.use.Subject != "" && !c.seen[subjectOf(c.use)]
	}},
	{"The old version could, but not through this call", false, func(c candidate) bool {
		return !c.seen[callOf(c.use)]
	}},
	{"The old version could, but a function that it exported could not", false, func(c candidate) bool {
		return c.opened[c.use.Capability]
	}},
}

// excuses make a note of a finding.
var excuses = []rule{
	{reason: "the path is named after the package", applies: candidate.isOwnPath},
	{reason: "the language's runtime makes such calls", applies: candidate.isRuntimes},
	{reason: "the script is an example", applies: func(c candidate) bool { return c.file.isExample() }},
}

func (c candidate) isNewToFile() bool {
	return !c.isNew && !c.before.reached[c.use.Capability] && !c.hasMoved()
}

// standsOut reports a use in a file that has barely changed. Code that drops privileges is often made more thorough.
func (c candidate) standsOut() bool {
	return c.added != nil && !c.hasChangedMuch && !c.isBorrowed && c.use.Capability != capability.Privilege
}

// hasMoved reports whether another file has given up the same call. An export that reaches it for the first time
// shows that more has happened than a move.
func (c candidate) hasMoved() bool {
	return c.lost[callOf(c.use)] && (c.use.Subject == "" || c.seen[subjectOf(c.use)]) && !c.opened[c.use.Capability]
}

// isCovert reports a call that leaves no import, of a function that every C library has had for decades.
func isCovert(u capability.Use) bool {
	return (strings.HasPrefix(u.Via, "syscall ") || u.Via == "dlsym" || u.Via == "dlvsym") &&
		u.Capability.Among(capability.Exec, capability.Network, capability.Listen)
}

// mayBeConstant reports a system call with no number, on a processor that has constants among its code and two bytes for that instruction.
func (c candidate) mayBeConstant() bool {
	return c.use.Capability == capability.Unresolved && c.use.Via == "syscall" && c.file.isARM()
}

func (f *File) isARM() bool {
	return f.Architecture == "armhf" || f.Architecture == "armel"
}

// isExample reports a script that nothing runs unless an admin copies it.
func (f *File) isExample() bool {
	return f.Language == string(lang.Shell) && example.MatchString(f.Path)
}

var example = regexp.MustCompile(`^/usr/share/doc/[^/]+/examples/`)

// isRuntimes is for a file that has its language's runtime linked in, as its predecessor had. That resolves
// names and maps code as it runs, and each compiler leaves other arguments of its calls readable.
func (c candidate) isRuntimes() bool {
	// Rust's library has taken up pidfd_spawnp beside posix_spawnp.
	older := strings.Replace(c.use.Via, "pidfd_spawn", "posix_spawn", 1)
	return slices.ContainsFunc(c.predecessors[c.file], func(old *File) bool {
		hadCall := slices.ContainsFunc(old.Uses, func(u capability.Use) bool { return u.Via == c.use.Via || u.Via == older })
		return old.Language == c.file.Language && c.file.hasRuntime() &&
			(c.use.Capability == capability.Unresolved || c.use.Subject == libc.ExecutableMemory || hadCall && c.use.Subject == "")
	})
}

// isOwnPath goes by the names of OLD, which this upload cannot choose.
func (c candidate) isOwnPath() bool {
	const shortest = 3
	subject := strings.ToLower(path.Clean(c.use.Subject))
	if !c.use.Capability.Among(capability.Secret, capability.SystemWrite, capability.Destroy) || capability.TakesOver(subject) {
		return false
	}
	words := func(s string) []string {
		return strings.FieldsFunc(s, func(r rune) bool { return r < 'a' || r > 'z' })
	}
	inPath := slices.DeleteFunc(words(subject), func(w string) bool { return len(w) < shortest || slices.Contains(commonWords, w) })
	return slices.ContainsFunc(c.names, func(name string) bool {
		return slices.ContainsFunc(words(strings.TrimPrefix(name, "lib")), func(w string) bool { return slices.Contains(inPath, w) })
	})
}

// commonWords are in too many paths and names to say whose a file is.
var commonWords = strings.Fields(`etc usr var lib bin sbin share local home root run srv boot log conf config data dev key keys
	private ssl gnu linux utils tools common plugin plugins modules server client python perl`)
