package scout

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	maxLibraries  = 6
	maxFunctions  = 400
	maxParameters = 12
)

// library is a shared library that programs link with.
type library struct {
	Name string
	// Link is the linker's flag for it.
	Link      string
	Functions []function
}

// function is a way to call an exported function. Its strings are C, in the words of calls.h.
type function struct {
	Symbol, Name string
	// Result and Types declare it, and Args are what it is given.
	Result      string
	Types, Args []string
	// Objects holds the slot of each object that it takes.
	Objects []string
	// Makes is the slot that it fills, through Returns or an argument.
	Makes                      string
	Returns, Feeds, Destructor bool
	// Initializes says that it makes its first object out of blank memory.
	Initializes bool
	// Changed says that the new version has changed lines in it.
	Changed bool
}

var (
	linkable   = regexp.MustCompile(`^/(usr|opt/trimmed)/lib/([^/]+-linux-[^/]+/)?lib[\w+.-]+\.so[\d.]*$`)
	identifier = regexp.MustCompile(`\w+`)
)

func findLibraries(binaries, changed []string) (libraries []library) {
	public := map[string]bool{}
	for _, header := range spread(append(shippedUnder("/usr/include"), shippedUnder("/opt/trimmed/include")...), maxFilesRead) {
		for _, word := range identifier.FindAll(readFile(shippedDir+header, maxTextSize), -1) {
			public[string(word)] = true
		}
	}
	for _, binary := range slices.Sorted(slices.Values(binaries)) {
		if !linkable.MatchString(binary) {
			continue
		}
		prototypes := readPrototypes(binary)
		// Macros may hide every name, so a library with no public one is taken whole.
		isPrivate := func(p prototype) bool { return !public[strings.TrimPrefix(p.name, "~")] }
		if slices.ContainsFunc(prototypes, func(p prototype) bool { return !isPrivate(p) }) {
			prototypes = slices.DeleteFunc(prototypes, isPrivate)
		}
		name, _, _ := strings.Cut(path.Base(binary), ".so")
		if functions := planCalls(prototypes, changed); len(functions) > 0 {
			libraries = append(libraries, library{Name: name, Link: linkFlag(binary), Functions: functions})
		}
	}
	slices.SortStableFunc(libraries, func(a, b library) int { return len(b.Functions) - len(a.Functions) })
	return libraries[:min(len(libraries), maxLibraries)]
}

// linkFlag goes by the name that is meant for linking, which outlasts a new soname.
// Of several, the longest is least likely to be a leftover.
func linkFlag(binary string) string {
	name := ""
	links, _ := filepath.Glob(path.Dir(binary) + "/lib*.so")
	for _, link := range links {
		if target, _ := filepath.EvalSymlinks(link); target == binary && len(path.Base(link)) > len(name) {
			name = path.Base(link)
		}
	}
	return "-l:" + cmp.Or(name, path.Base(binary))
}

var (
	namesSize       = regexp.MustCompile(`(?i)len|size|sz|count|bytes|^n$|^nb|^num|^l$|^cb`)
	namesPath       = regexp.MustCompile(`(?i)path|file|^fn(ame)?$`)
	namesMode       = regexp.MustCompile(`(?i)mode$`)
	namesDescriptor = regexp.MustCompile(`(?i)^(fd|fildes|file_?desc\w*)$|_fd$`)
	namesContext    = regexp.MustCompile(`(?i)user|opaque|closure|priv|^(arg|ctx|context|cookie)$`)
	destroys        = regexp.MustCompile(`(?i)^~|free|destroy|delete|close|unref|release|cleanup|fini$|deinit|dispose|_del$|(_end|[a-z](?-i:End))$`)
	initializes     = regexp.MustCompile(`(?i)init|setup`)
	// signals matches those that would end the fuzzer's own processes, given a made-up id.
	signals = regexp.MustCompile(`(?i)(^|_)kill(pg)?($|_)|[a-z](?-i:Kill)`)
	borrows = regexp.MustCompile(`(?i)get|find|next|prev|first|last|lookup|child|parent|add|append|insert`)
)

// planCalls returns the functions that can be called.
func planCalls(prototypes []prototype, changed []string) (functions []function) {
	for _, p := range prototypes {
		if f, callable := planCall(p); callable {
			f.Changed = slices.Contains(changed, f.Symbol)
			functions = append(functions, f)
		}
	}
	// What makes, feeds and ends objects comes first, in case there is no room for all.
	minor := func(f function) int {
		return slices.Index([]bool{f.Feeds || f.Destructor, f.Makes != "", len(f.Objects) > 0, true}, true)
	}
	slices.SortStableFunc(functions, func(a, b function) int { return minor(a) - minor(b) })
	// One that has changed takes the place of the last that has not.
	for i := len(functions) - 1; i >= 0 && len(functions) > maxFunctions; i-- {
		if !functions[i].Changed {
			functions = slices.Delete(functions, i, i+1)
		}
	}
	return functions[:min(len(functions), maxFunctions)]
}

// slot names where objects of a type are kept, or is "" if the type is not an object's.
func (s shape) slot() string {
	if s.pointers > 0 && (s.base == structure && !s.isStream() && !s.isString() || s.base == void && s.name != "" && !s.constant && !untyped.MatchString(s.name)) {
		return "a_" + plain(s.name)
	}
	return ""
}

// untyped matches the names that are given to any void pointer, as against a handle.
var untyped = regexp.MustCompile(`(?i)void|pointer|ptr$`)

func (s shape) isStream() bool { return s.name == "_IO_FILE" }
func (s shape) isString() bool { return strings.HasPrefix(s.name, "basic_string<char,") }

func planCall(p prototype) (function, bool) {
	const inRegisters = 16
	f := function{Symbol: p.symbol, Name: p.name, Result: "void *"}
	switch r := p.result; {
	case r.pointers == 1 && r.slot() != "":
		f.Makes, f.Returns = r.slot(), true
	case r.pointers == 0 && r.base == structure && r.size > inRegisters:
		f.Result = "struct large"
	case r.pointers == 0 && r.base == structure && p.symbol != p.name, r.base == unusable:
		return f, false // How C++ returns a small class depends on its constructors.
	}
	for i, parameter := range p.parameters {
		cType, arg := f.argument(parameter, i > 0 && (p.parameters[i-1].base == character || p.parameters[i-1].base == void) && p.parameters[i-1].slot() == "")
		if arg == "" {
			return f, false
		}
		f.Types, f.Args = append(f.Types, cType), append(f.Args, arg)
	}
	if len(p.parameters) > 0 && p.parameters[0].pointers == 1 && p.parameters[0].slot() != "" {
		if destroys.MatchString(p.name) && !f.Returns {
			f.Destructor = true
			return f, len(p.parameters) == 1
		}
		if isConstructor := strings.Contains(p.symbol, "C1E"); (isConstructor || initializes.MatchString(p.name)) && p.parameters[0].base == structure {
			f.Makes, f.Returns, f.Initializes = f.Objects[0], false, true
			f.Objects, f.Args[0] = f.Objects[1:], "slots."+f.Makes+" = block(BLOCK)"
		}
	}
	return f, len(p.parameters) <= maxParameters && !signals.MatchString(p.name) && (f.Returns || !destroys.MatchString(p.name))
}

// argument returns a parameter's type and what to pass for it, which is "" if nothing will do.
func (f *function) argument(p parameter, afterData bool) (cType, arg string) {
	isSize := namesSize.MatchString(p.label) || afterData && p.name == "size_t"
	feed := func(arg string) string {
		f.Feeds = true
		return arg
	}
	switch {
	case p.pointers > 0:
		return "void *", f.pointer(p, isSize, feed)
	case p.base == floating && (p.size == 4 || p.size == 8):
		return map[int64]string{4: "float", 8: "double"}[p.size], "number() + 1.0"
	case p.base != integer && p.base != character:
		return "", ""
	case namesDescriptor.MatchString(p.label):
		return "long", feed("descriptor()")
	case isSize:
		return "long", "(long)size"
	default:
		return "long", "number()"
	}
}

func (f *function) pointer(p parameter, isSize bool, feed func(string) string) string {
	isData := p.base == character || p.base == void
	switch slot := p.slot(); {
	case p.base == callback:
		return "(void *)nothing"
	case slot != "" && p.pointers == 1:
		f.Objects = append(f.Objects, slot)
		return "slots." + slot
	case slot != "" && f.Makes == "":
		f.Makes = slot
		return "&slots." + slot
	case p.pointers > 1 && isData && p.constant:
		return feed("cell((intptr_t)text())")
	case p.pointers > 1:
		return "cell(0)"
	case p.isStream():
		return feed("stream()")
	case p.isString() && namesPath.MatchString(p.label):
		return feed("&(string = (char *)path())")
	case p.isString():
		return feed("&string.assign((const char *)data, size)")
	case isSize && !isData:
		return "cell((intptr_t)size)"
	case p.base == void && namesContext.MatchString(p.label):
		return "cell(0)"
	case p.base == character && namesPath.MatchString(p.label):
		return feed("path()")
	case p.base == character && namesMode.MatchString(p.label):
		return `(void *)"r"`
	case isData && p.constant:
		return feed("text()")
	default:
		return feed("buffer()")
	}
}
