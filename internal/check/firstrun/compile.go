package firstrun

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/lang"
	"lilygate/internal/lang/golang"
	"lilygate/internal/lang/reach"
	"lilygate/internal/lang/rust"
	"lilygate/internal/run/sandbox"
)

const (
	// maxCompiling is the time for all of a round's compilations.
	maxCompiling = 3 * time.Minute
	// maxAttempts is enough for a compiler that tells of its errors one pass at a time.
	maxAttempts = 5
)

var compilers = []lang.Compiler{golang.Compiler, rust.Compiler}

func compilerOf(language lang.Language) (lang.Compiler, bool) {
	if i := slices.IndexFunc(compilers, func(c lang.Compiler) bool { return c.Language == language }); i >= 0 {
		return compilers[i], true
	}
	return lang.Compiler{}, false
}

// workbench makes the programs for a round's calls in Go and Rust, each when it is first needed.
type workbench struct {
	jail  *sandbox.Jail
	calls []check.Call
	steps map[string][]int
	// programs has "" for a unit that does not compile, and refusals says why.
	programs map[string]string
	refusals []string
	spent    time.Duration
}

// command returns the one that makes a call, or nil if there can be none.
func (w *workbench) command(compiler lang.Compiler, c check.Call, turns []reach.Turn) ([]string, error) {
	unit := compiler.Unit(c.Path)
	if _, tried := w.programs[unit]; !tried {
		began := time.Now()
		if err := w.compile(compiler, unit, began.Add(maxCompiling-w.spent)); err != nil {
			return nil, err
		}
		w.spent += time.Since(began)
	}
	if w.programs[unit] == "" {
		return nil, nil
	}
	args := []string{w.programs[unit], keyOf(c)}
	for _, turn := range turns {
		sign := "-"
		if turn.Holds {
			sign = "+"
		}
		args = append(args, sign+turnName(c.Path, turn.From))
	}
	return args, nil
}

func keyOf(c check.Call) string { return c.Path + ":" + c.Class + "." + c.Function }

func turnName(file string, from int) string { return file + ":" + strconv.Itoa(from) }

// compile rewrites a unit's files where they are, and puts them back, since another unit may import them.
func (w *workbench) compile(compiler lang.Compiler, unit string, deadline time.Time) (err error) {
	w.programs[unit] = ""
	drafts := w.drafts(compiler, unit)
	defer func() {
		for _, d := range drafts {
			err = errors.Join(err, os.WriteFile(d.file, d.original, 0o644))
		}
	}()
	program, said := path.Join(lang.LoaderDir, fmt.Sprint("program", len(w.programs))), []byte{}
	for attempt, again := 0, len(drafts) > 0; again && attempt < maxAttempts; attempt++ {
		for _, d := range drafts {
			if err := os.WriteFile(d.file, d.text(), 0o644); err != nil {
				return err
			}
		}
		var built bool
		if built, said, err = w.build(compiler, unit, program, deadline); built || err != nil {
			w.programs[unit] = program
			return err
		}
		again = false
		for _, d := range drafts {
			again = d.dropRefused(unit, said) || again
		}
	}
	if len(drafts) > 0 {
		w.refusals = append(w.refusals, fmt.Sprintf("%s: %.300s", unit, cmp.Or(string(firstError.Find(said)), "the time for compiling is up")))
	}
	return nil
}

var firstError = regexp.MustCompile(`(?m)^(.*\.\w+:\d+:\d+: |error).*`)

func (w *workbench) build(compiler lang.Compiler, unit, program string, deadline time.Time) (built bool, said []byte, _ error) {
	left := int(time.Until(deadline).Seconds())
	if left <= 0 {
		return false, nil, nil
	}
	dir := path.Join(lang.LoaderDir, string(compiler.Language))
	if err := os.CopyFS(dir, compiler.Scripts); err != nil && !errors.Is(err, os.ErrExist) {
		return false, nil, err
	}
	log, err := os.Create(path.Join(dir, "log"))
	if err != nil {
		return false, nil, err
	}
	defer log.Close()
	args := []string{"/usr/bin/timeout", "--signal=KILL", strconv.Itoa(left), "/bin/bash", "force/build.sh", unit, program}
	status, err := w.jail.Run([3]uintptr{log.Fd(), log.Fd(), log.Fd()}, sandbox.Command{Args: args, Dir: dir})
	said, _ = os.ReadFile(log.Name()) // A build script may have done anything to it.
	return status == 0 && err == nil, said, err
}

// draft is a file as it is compiled for forcing.
type draft struct {
	file           string
	original, body []byte
	// entries follow the body, one to a line.
	entries []string
}

// drafts leaves out the files whose package is not installed with the others.
func (w *workbench) drafts(compiler lang.Compiler, unit string) (drafts []*draft) {
	byFile := map[string][]check.Call{}
	for _, c := range w.calls {
		if c.Language == compiler.Language && compiler.Unit(c.Path) == unit {
			byFile[c.Path] = append(byFile[c.Path], c)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		if text, err := os.ReadFile(file); err == nil {
			drafts = append(drafts, newDraft(compiler, file, text, w.steps[file], byFile[file]))
		}
	}
	return drafts
}

// newDraft keeps each line's number.
func newDraft(compiler lang.Compiler, file string, text []byte, steps []int, calls []check.Call) *draft {
	d, inserts := &draft{file: file, original: text}, map[int]string{}
	line, counted := 1, 0
	for _, at := range slices.Sorted(slices.Values(steps)) {
		if counted <= at && at <= len(text) {
			line, counted = line+bytes.Count(text[counted:at], []byte("\n")), at
			inserts[at] = fmt.Sprintf(compiler.Mark, fmt.Sprint(lang.MarkLine, line, file))
		}
	}
	offered, wrapped := map[string]bool{}, map[int]bool{}
	for _, c := range calls {
		if c.Function != "" && !offered[keyOf(c)] {
			offered[keyOf(c)] = true
			d.entries = append(d.entries, compiler.Entries(keyOf(c), c.Class, c.Function, c.Parameters)...)
		}
		for _, turn := range c.Turns {
			if !wrapped[turn.From] && 0 <= turn.From && turn.From < turn.To && turn.To <= len(text) {
				wrapped[turn.From] = true
				inserts[turn.From] += fmt.Sprintf(compiler.Open, turnName(file, turn.From))
				inserts[turn.To] = compiler.Close + inserts[turn.To]
			}
		}
	}
	copied := 0
	for _, at := range slices.Sorted(maps.Keys(inserts)) {
		d.body, copied = append(append(d.body, text[copied:at]...), inserts[at]...), at
	}
	d.body = append(append(d.body, text[copied:]...), '\n')
	return d
}

func (d *draft) text() []byte {
	return slices.Concat(d.body, []byte(strings.Join(d.entries, "\n")+"\n"))
}

// dropRefused empties the entries whose lines a compiler has named, and reports whether there were any.
func (d *draft) dropRefused(unit string, said []byte) (dropped bool) {
	first := bytes.Count(d.body, []byte("\n")) + 1
	place := regexp.MustCompile(`(?m)(?:^|[/ ])` + regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimPrefix(d.file, unit+"/"), "")) + `:(\d+):`)
	for _, match := range place.FindAllSubmatch(said, -1) {
		line, _ := strconv.Atoi(string(match[1]))
		if i := line - first; 0 <= i && i < len(d.entries) && d.entries[i] != "" {
			d.entries[i], dropped = "", true
		}
	}
	return dropped
}
