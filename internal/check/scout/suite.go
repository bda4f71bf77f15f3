package scout

import (
	"cmp"
	"context"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/model/corpus"
	"lilygate/internal/model/recipe"
	"lilygate/internal/run/build"
	"lilygate/internal/run/sandbox"
)

const (
	// maxTests is how many of a suite's starts are replayed.
	maxTests      = 300
	maxRecordSize = 256 << 10
)

// start is one start of a program by a test suite, as lilygate-recorder.c left it.
type start struct {
	// Record is its folder.
	Record, Dir string
	// Args begins with the program.
	Args, Env []string
	// Files holds the content of each argument that named a file, by position. 0 is standard input.
	Files map[int][]byte
}

func readStarts(dir string) (starts []start) {
	records, _ := filepath.Glob(dir + "/[0-9]*")
	room, installed := maxCorpusSize, installedAs(dir+"/shipped")
	for _, record := range spread(records, maxFilesRead) {
		list := func(name string) []string {
			return strings.Split(strings.TrimSuffix(string(readFile(filepath.Join(record, name), maxRecordSize)), "\x00"), "\x00")
		}
		words := list("words")
		if len(words) < 2 || room < 0 {
			continue
		}
		s := start{Record: record, Dir: words[0], Args: words[1:], Env: list("environment"), Files: map[int][]byte{}}
		s.Args[0] = installed(s.Args[0])
		for position := range s.Args {
			if content := readFile(filepath.Join(record, strconv.Itoa(position)), maxRecordSize); content != nil {
				s.Files[position], room = content, room-len(content)
			}
		}
		starts = append(starts, s)
	}
	return starts
}

// installedAs returns what gives a program of the tree the name under which it ships, which may be another, as for an a.out.
// A test must start the installed program, or it would run OLD's code on both sides.
func installedAs(links string) func(program string) string {
	shipped, names := map[string]string{}, map[string]string{}
	entries, _ := filepath.Glob(links + "/*")
	for _, link := range entries {
		shipped[buildID(link)], _ = os.Readlink(link)
	}
	delete(shipped, "")
	return func(program string) string {
		if _, known := names[program]; !known && strings.HasPrefix(program, build.SourceDir+"/") {
			names[program] = shipped[buildID(program)]
		}
		return cmp.Or(names[program], program)
	}
}

// buildID is empty for a file that has none.
func buildID(name string) (id string) {
	defer func() { _ = recover() }() // The parser may panic on a malformed file.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := elf.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	const longest = 256
	if section := file.Section(".note.gnu.build-id"); section != nil {
		note, _ := io.ReadAll(io.LimitReader(section.Open(), longest))
		return string(note)
	}
	return ""
}

// ofTheBuild matches the variables that have to do with building or recording, and malformed ones.
var ofTheBuild = regexp.MustCompile(`^(LD_PRELOAD|_|PWD|OLDPWD|SHLVL|MAKE\w*|MFLAGS|DEBIAN_FRONTEND)=|^\w*([^\w=]|$)|^[\d=]`)

// script returns a shell script that starts the program again. A file that the
// suite has since removed is given as its copy.
func (s start) script(exists func(name string) bool) []byte {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	text := fmt.Appendf(nil, "cd %s\n", quote(s.Dir))
	for _, variable := range slices.Sorted(slices.Values(s.Env)) {
		if !ofTheBuild.MatchString(variable) {
			text = fmt.Appendf(text, "export %s\n", quote(variable))
		}
	}
	args, stdin := slices.Clone(s.Args), os.DevNull
	for position := range maps.Keys(s.Files) {
		switch kept, name := filepath.Join(s.Record, strconv.Itoa(position)), args[position]; {
		case position == 0:
			stdin = kept
		case !exists(name) && !exists(filepath.Join(s.Dir, name)):
			args[position] = kept
		}
	}
	text = append(text, "exec"...)
	for _, arg := range args {
		text = fmt.Appendf(text, " %s", quote(arg))
	}
	return fmt.Appendf(text, " <%s\n", quote(stdin))
}

var suiteReader = sandbox.NewFunc("suite", func(in *sandbox.Inside, _ bool) (scripts [][]byte, err error) {
	exists := func(name string) bool {
		_, err := os.Stat(name)
		return err == nil && !strings.HasPrefix(name, "/tmp/") // That is emptied before each run.
	}
	err = in.Enter(func(*sandbox.Jail) error {
		for _, s := range readStarts(build.RecordedDir) {
			if exists(s.Args[0]) {
				scripts = append(scripts, s.script(exists))
			}
		}
		return nil
	})
	return spread(corpus.Distinct(scripts), maxTests), err
})

// Suite returns a target whose seeds are the tests that [build.Builder.Tested]
// recorded in root. It is for replaying, and may have none.
func Suite(ctx context.Context, host *sandbox.Host, root []sandbox.Layer) (recipe.Target, error) {
	scripts, err := suiteReader.Call(ctx, host, sandbox.Spec{Root: root, Limits: sandbox.Limits{Time: surveyTime}}, true)
	return recipe.Target{Name: recipe.TestSuite, Command: []string{"/bin/sh", recipe.InputPlaceholder}, Rough: true, Seeds: scripts}, err
}
