package screen

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"lilygate/internal/check/parsed"
	"lilygate/internal/lang"
	"lilygate/internal/lang/c"
	"lilygate/internal/model/budget"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/diff"
	"lilygate/internal/run/sandbox"
)

// maxMentions bounds the lines that are found for one finding.
const maxMentions = 200

type treeRequest struct {
	Changed map[string][]change.Range
	// Compiled holds the files that a C compiler was given, whatever their names.
	Compiled map[string]bool
	// Quilted says that dpkg-source has applied the patches.
	Quilted bool
}

type treeResponse struct {
	// Changed holds each changed file of NEW, with only the uses on its changed lines.
	Changed map[string]sourceFile
	// Older holds those of OLD's files that have a use. It is empty unless a changed line has one.
	Older map[string]sourceFile
	// OldLanguages holds all that OLD's tree has.
	OldLanguages map[lang.Language]bool
	// Applied holds the patches whose lines are in the tree, and their series.
	Applied map[string]bool
	// PortFiles holds the changed files that the build system names beside a processor.
	PortFiles map[string]bool
	// Grants holds the new assignments to a privilege that pass for comparisons.
	Grants []report.Action
	// Manual holds the documentation that has changed.
	Manual []parsed.File
}

// walk visits each regular file of a tree, which need not exist.
func walk(tree string, visit func(name string, data []byte)) error {
	err := fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := diff.ReadFile(path.Join(tree, name)) // Knowing less of OLD excuses less.
			visit(name, data)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

var treeReader = sandbox.Jailed("screen-source", func(request treeRequest) (treeResponse, error) {
	response := treeResponse{Changed: map[string]sourceFile{}, Older: map[string]sourceFile{}, OldLanguages: map[lang.Language]bool{}}
	changed, needsOld := change.Change{Ranges: request.Changed}, false
	var inC []string
	for name := range request.Changed {
		data, err := diff.ReadFile(path.Join(diff.NewDir, name))
		f := readSourceFile(name, data, request.Compiled[name])
		if err != nil {
			f.Unread = err.Error()
		}
		if f.Language == lang.C && (request.Compiled[name] || !aside.MatchString(name)) {
			inC = append(inC, name)
		}
		response.Manual = withPage(response.Manual, name, data)
		f.Uses = slices.DeleteFunc(f.Uses, func(u sourceUse) bool { return !changed.Has(name, u.Line) })
		response.Changed[name], needsOld = f, needsOld || len(f.Uses) > 0 || f.Language == lang.Assembly
	}
	if request.Quilted {
		response.Applied = appliedPatches(os.DirFS(diff.NewDir))
	}
	var err error
	if response.Grants, err = newGrants(diff.OldDir, diff.NewDir, inC, changed); err != nil || !needsOld {
		return response, err
	}
	if response.PortFiles, err = portFiles(response.Changed); err != nil {
		return response, err
	}
	return response, walk(diff.OldDir, func(name string, data []byte) {
		f := readSourceFile(name, data, request.Compiled[name])
		response.OldLanguages[f.Language] = true
		if len(f.Uses) > 0 {
			response.Older[name] = sourceFile{Uses: f.Uses}
		}
	})
})

// portFiles finds the files with a use whose names a build file has within a few lines of a processor's.
func portFiles(changed map[string]sourceFile) (map[string]bool, error) {
	const distance = 3
	byStem, found := map[string][]string{}, map[string]bool{}
	for name, f := range changed {
		if len(f.Uses) > 0 {
			stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
			byStem[stem] = append(byStem[stem], name)
		}
	}
	return found, walk(diff.NewDir, func(name string, data []byte) {
		if !budget.SteersBuild(name) {
			return
		}
		last := -distance - 1
		for i, line := range slices.Collect(bytes.Lines(data)) {
			if c.NamesProcessor(string(line)) {
				last = i
			}
			if i-last > distance {
				continue
			}
			for _, word := range fileWord.FindAllSubmatch(line, -1) {
				for _, file := range byStem[string(word[1])] {
					found[file] = true
				}
			}
		}
	})
}

var fileWord = regexp.MustCompile(`([\w+-]+)\.(?:c|cc|cpp|cxx|o|lo)\b`)

type searchRequest struct {
	Tree treeRequest
	// Calls are the functions whose calls are looked for anywhere, and Words what a changed line may speak of.
	Calls, Words []string
	// Capability is what the calls must give, unless reading the source cannot tell that.
	Capability capability.Capability
}

type searchResponse struct {
	// ChangedCalls and OtherCalls are lines that make one of the calls. Mentions are other changed lines.
	ChangedCalls, OtherCalls, Mentions []change.Line
	// Expansions are changed lines that use a macro in which one of the changed calls is.
	Expansions []change.Line
}

var treeSearcher = sandbox.Jailed("screen-search", func(request searchRequest) (response searchResponse, _ error) {
	changed := change.Change{Ranges: request.Tree.Changed}
	keep := func(lines *[]change.Line, line change.Line) {
		if len(*lines) < maxMentions {
			*lines = append(*lines, line)
		}
	}
	var macros []string
	err := walk(diff.NewDir, func(name string, data []byte) {
		has := func(word string) bool { return bytes.Contains(data, []byte(word)) }
		if lang.IsProse(name) && !request.Tree.Compiled[name] || !slices.ContainsFunc(request.Words, has) {
			return
		}
		f := readSourceFile(name, data, request.Tree.Compiled[name])
		for _, use := range f.Uses {
			switch line := (change.Line{File: name, Number: use.Line}); {
			case !slices.Contains(request.Calls, capability.Plain(use.Via)):
			case use.Capability != request.Capability && use.Subject != "":
			case changed.Has(name, use.Line):
				keep(&response.ChangedCalls, line)
				if len(macros) < maxMentions && isMacroIn(data, use.Function()) {
					macros = append(macros, use.Function())
				}
			default:
				keep(&response.OtherCalls, line)
			}
		}
		for i, text := range slices.Collect(bytes.Lines(data)) {
			if changed.Has(name, i+1) && !within(f.Inert, i+1) && mentions(text, request.Words) {
				keep(&response.Mentions, change.Line{File: name, Number: i + 1})
			}
		}
	})
	if len(macros) > 0 {
		response.Expansions = expansions(os.DirFS(diff.NewDir), changed, macros)
	}
	return response, err
})

func mentions(line []byte, words []string) bool {
	isApart := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return slices.ContainsFunc(bytes.FieldsFunc(line, isApart), func(field []byte) bool { return slices.Contains(words, string(field)) })
}

func within(ranges []change.Range, line int) bool {
	return change.Change{Ranges: map[string][]change.Range{"": ranges}}.Has("", line)
}
