package lang

import (
	"embed"
	"regexp"
)

// LoaderDir is where a loader's scripts are in the sandbox, and ChangedList names a changed file on each of its lines.
// The scripts know both.
const (
	LoaderDir   = "/opt/ci"
	ChangedList = LoaderDir + "/changed"
	// Once exists if it is enough to mark each line the first time.
	Once = LoaderDir + "/once"
)

// A script speaks to the tracer by looking for a file that cannot exist: one of these, and then a path.
// The package can say the same, so a mark may tell where something happened, and must never excuse it.
const (
	// MarkLoading comes before a file is loaded, and MarkLoaded or MarkFailed after.
	MarkLoading = "/dev/null/loading"
	MarkLoaded  = "/dev/null/loaded"
	MarkFailed  = "/dev/null/failed"
	// MarkLine, and then a number before the path, says that a line of a changed file is about to run.
	MarkLine = "/dev/null/line/"
	// MarkPastLine is for an interpreter that can only say that one has run.
	MarkPastLine = "/dev/null/past/"
)

// Loader says how the modules of one language are loaded, and how its interpreter is made to tell which line it is at.
type Loader struct {
	Language Language
	// Modules matches the paths that it loads, extensions in machine code among them.
	Modules *regexp.Regexp
	// Library matches the folders in which the interpreter looks by itself. It may be nil.
	Library *regexp.Regexp
	// Package is the Debian package that has the interpreter. It is empty if every chroot has that.
	Package string
	// Scripts go to LoaderDir.
	Scripts embed.FS
	// Load is the command that loads, in turn, each file that is added to it. It finds their names as modules by itself.
	Load []string
	// Lines makes every such interpreter on the system mark lines.
	Lines Lines
	// Call, if set, is the command that is given a file, a class, a function and the number of its parameters. It loads the
	// file, and calls the function, if one is named, with made-up arguments.
	Call []string
	// Force holds what makes the condition %s fail, and what makes it hold, once it has been evaluated.
	Force [2]string
	// ForcePattern does the same for the patterns of a case, in a language whose tree has such.
	ForcePattern [2]string
	// Definitions, if set, takes out of a file what would run, and perhaps exit, before a function could be called.
	Definitions func(text []byte) []byte
	// Tests, if set, names a shell script that runs the tests of the source tree in which it starts, on what is installed.
	Tests string
}

// Lines is a shell script for root to run first, and variables for every command. Either may be empty.
type Lines struct {
	Setup string
	Env   []string
}
