package screen

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"lilygate/internal/check/parsed"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/lang/c"
	"lilygate/internal/lang/libc"
	"lilygate/internal/lang/machine"
	"lilygate/internal/lang/shell"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/run/manifest"
)

// reading is what a shipped file's code can do.
type reading struct {
	Language lang.Language
	Code     File
	// Unread completes "the file ...", if it could not be read. Broken says that its language can be.
	Unread string
	Broken bool
	// Harmless says that it is broken, and that nothing is likely to run it.
	Harmless bool
	// Builds says that a manifest names it as a build script.
	Builds bool

	// linkable stays in the sandbox.
	linkable *machine.File
}

// Forms that only reading tells apart.
const (
	foreignCode lang.Language = "machine code for another processor"
	hugeFile    lang.Language = "a file of more than 512 MiB"
)

func cannotRead(language lang.Language) string {
	return fmt.Sprintf("is in %s, which lilygate cannot read", language)
}

func couldNotRead(err error) string {
	return fmt.Sprintf("could not be read: %.200s", err)
}

const executableBits = 0o111

// readFile leaves the language of data empty. One that has a parser is unread until all of its files are at hand.
func readFile(e manifest.Entry, data []byte) reading {
	r, executable := reading{Language: hugeFile}, e.Mode&executableBits != 0
	if data != nil {
		r.Language = lang.Identify(e.Path, executable, data)
	}
	r.Code = File{Path: e.Path, Language: string(r.Language), Role: Library, Size: len(data)}
	if executable {
		r.Code.Role = Program
	}
	var err error
	switch r.Language {
	case "":
	case lang.Machine:
		r.linkable, err = machine.Read(data)
	case lang.C, lang.Assembly:
		r.Code.Uses, err = readHeader(e.Path, data)
	case lang.Shell:
		r.Code.Uses, err = shell.Read(data)
	default:
		r.Unread = cannotRead(r.Language)
	}
	switch {
	case isQuotedC(e.Path, err), err != nil && r.Language == lang.Shell && !executable && isOnlyLike(lang.Shell, e.Path, data):
		return reading{}
	case errors.Is(err, machine.ErrForeign):
		r.Language, r.Unread = foreignCode, cannotRead(foreignCode)
	case err != nil:
		r.Unread, r.Broken = couldNotRead(err), true
	}
	return r
}

// isQuotedC reports a file that only has pieces of C in it, as autoconf's macros do: it is not named as C, and does not read as such.
func isQuotedC(name string, err error) bool {
	return errors.Is(err, c.ErrUnbalanced) && lang.Identify(name, false, nil) == ""
}

// isOnlyLike reports a file whose language was guessed from its text, as is that of a template or of a library with no suffix.
func isOnlyLike(language lang.Language, name string, data []byte) bool {
	return lang.Identify(name, false, nil) != language && lang.Interpreter(data) == ""
}

// readHeader is for C that ships as source, and so is compiled into others' programs.
func readHeader(name string, data []byte) ([]capability.Use, error) {
	read, err := c.Read(name, data)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(read.Uses, func(u capability.Use) bool { return read.Line(u.Line).Foreign }), nil
}

// link follows the calls between one build's files of machine code, and fills in what each can do.
func link(readings map[key]reading) {
	keys := slices.SortedFunc(maps.Keys(readings), func(a, b key) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Digest, b.Digest)) })
	keys = slices.DeleteFunc(keys, func(k key) bool { return readings[k].linkable == nil })
	files := make([]*machine.File, len(keys))
	for i, k := range keys {
		files[i] = readings[k].linkable
	}
	machine.Link(files)
	for i, f := range files {
		r := readings[keys[i]]
		r.Code = File{
			Path: keys[i].Path, Architecture: f.Architecture, Language: f.Language, Role: Role(f.Role), Size: f.Size,
			Texts: f.Texts, Uses: f.Uses, Borrowed: f.Borrowed, Exports: f.Exports,
		}
		readings[keys[i]] = r
	}
}

// sourceFile is what reading shows of a file of the source.
type sourceFile struct {
	Language lang.Language
	Unread   string
	// Digest and Body are set if the language has a parser.
	Digest, Body digest.Digest
	// Inert holds the lines that cannot act, and Conditional those that a build may leave out.
	Inert, Conditional []change.Range
	// ForProcessor and ForOtherSystem go by its name.
	ForProcessor, ForOtherSystem bool
	// Uses holds the grave ones.
	Uses []sourceUse
}

type sourceUse struct {
	capability.Use
	Conditional, ForProcessor bool
}

// readSourceFile reads only C and assembly. Any other language is read as a whole.
func readSourceFile(name string, data []byte, compiled bool) sourceFile {
	f := sourceFile{Language: lang.Identify(name, false, data), ForProcessor: c.NamesProcessor(name), ForOtherSystem: c.IsPort(name)}
	if parsed.Parses(f.Language) {
		f.Digest, f.Body = digest.Of(data), bodyOf(data)
	}
	if compiled && f.Language != lang.Assembly {
		f.Language = lang.C
	}
	if f.Language != lang.C && f.Language != lang.Assembly {
		return f
	}
	read, err := c.Read(name, data)
	if isQuotedC(name, err) && !compiled {
		f.Language = ""
		return f
	} else if err != nil {
		f.Unread = couldNotRead(err)
		return f
	}
	for i, line := range read.Lines {
		if line.Blank || line.Foreign {
			f.Inert = extend(f.Inert, i+1)
		} else if line.Conditional {
			f.Conditional = extend(f.Conditional, i+1)
		}
	}
	for _, use := range read.Uses {
		line := read.Line(use.Line)
		if line.Processor {
			use.Capability = onOneProcessor(use)
		}
		if use.Capability.IsGrave() && !line.Foreign {
			f.Uses = append(f.Uses, sourceUse{Use: use, Conditional: line.Conditional, ForProcessor: line.Processor})
		}
	}
	return f
}

// scratch matches the places in which a program may well have files of its own.
var scratch = regexp.MustCompile(`^/(tmp|var/tmp|dev|proc|sys|run|var/run)/`)

// onOneProcessor returns what a use gives in code that only some processors' builds have. No processor is a reason to
// remove one certain file, or to change its mode, and no run here would show it.
func onOneProcessor(use capability.Use) capability.Capability {
	switch file := libc.Absolute(use.Subject); {
	case file == "" || scratch.MatchString(file):
		return use.Capability
	case use.Capability == capability.Remove:
		return capability.Destroy
	case use.Capability == capability.Permissions:
		return capability.SystemWrite
	default:
		return use.Capability
	}
}

func extend(ranges []change.Range, line int) []change.Range {
	if last := len(ranges) - 1; last >= 0 && ranges[last].Last == line-1 {
		ranges[last].Last = line
		return ranges
	}
	return append(ranges, change.Range{First: line, Last: line})
}
