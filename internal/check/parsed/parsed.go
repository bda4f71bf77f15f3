// Package parsed owns the screening of the languages that have a parser. It reads all of both versions' files in
// one of them, in a sandbox, and says which of NEW's acts are new and need explaining.
package parsed

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"runtime/debug"
	"time"

	"lilygate/internal/check"
	"lilygate/internal/digest"
	"lilygate/internal/lang"
	"lilygate/internal/lang/reach"
	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/report"
	"lilygate/internal/run/chroot"
	"lilygate/internal/run/sandbox"
)

const (
	// MaxFile is the largest file that is parsed.
	MaxFile = 16 << 20
	// MaxTotal is how much code one version may have in one language.
	MaxTotal = 256 << 20
)

var limits = sandbox.Limits{Time: time.Hour, Memory: 8 << 30}

// File is one that a version ships, or with no Package one of its source.
type File struct {
	Package, Path string
	// Builds says that a manifest names it as a build script.
	Program, Builds bool
	Data            []byte
}

func (f File) isAside() bool {
	return IsAside(f.Path) && !f.Builds
}

// Task is one language's files.
type Task struct {
	Language lang.Language
	Old, New []File
	// First says that there is no earlier version, which is not the same as one with no such files.
	First bool
	// Busy says that much has changed in other languages.
	Busy bool
	// Manual holds NEW's documentation.
	Manual []File
}

// Outcome is what reading them shows.
type Outcome struct {
	Held, Noted []report.Gain
	// Had and Has list what the files of OLD and of NEW can do.
	Had, Has []report.Holder
	// Calls holds the runs that would take each changed function and branch, the likeliest to show something first.
	Calls []check.Call
	// Steps is as in [check.Scripts].
	Steps map[string][]int
	// Unread says why each file that could not be read was not, by its content.
	Unread map[digest.Digest]string
}

// Compare reads a task's files on a chroot, to which it adds the parser.
func Compare(ctx context.Context, host *sandbox.Host, base chroot.Chroot, task Task) (Outcome, error) {
	equipped, err := withParser(ctx, base, task.Language)
	if err != nil {
		return Outcome{}, err
	}
	o, err := comparer.Call(ctx, host, sandbox.Spec{Root: equipped.Layers, Limits: limits}, task)
	if err != nil {
		err = fmt.Errorf("read the code in %s: %w", task.Language, err)
	}
	return o, err
}

//go:embed parser.sh
var installer []byte

func withParser(ctx context.Context, base chroot.Chroot, language lang.Language) (chroot.Chroot, error) {
	r, _ := readerOf(language)
	if r.Parse != nil {
		return base, nil
	}
	step := chroot.Step{Name: "installing the parser for " + string(language), Files: map[string]sandbox.File{}}
	// The packages have a layer of their own, which outlasts a change to the scripts.
	step.Files["parser.sh"], step.Key = sandbox.File{Data: installer}, []string{string(digest.Of(installer))}
	step.Command = chroot.Script("parser.sh", append([]string{"install"}, r.Packages...)...)
	installed, err := base.Extend(ctx, step)
	if err != nil {
		return base, err
	}
	scripts, _ := fs.Glob(r.Scripts, "*") // The pattern is well formed.
	for _, name := range scripts {
		data, err := r.Scripts.ReadFile(name)
		if err != nil {
			return base, err
		}
		step.Files[name], step.Key = sandbox.File{Data: data}, append(step.Key, name, string(digest.Of(data)))
	}
	step.Command = chroot.Script("parser.sh", append([]string{"set-up", lang.ParserDir, r.Setup}, scripts...)...)
	return installed.Extend(ctx, step)
}

var comparer = sandbox.Jailed("parsed", compare)

// roomy is the heap up to which the collector takes its time. The trees of a large package are live to the end.
const roomy = 1500 << 20

func compare(task Task) (Outcome, error) {
	debug.SetMemoryLimit(roomy)
	r, err := newReading(task.Language)
	if err != nil {
		return Outcome{}, err
	}
	defer r.close()
	return r.compare(task)
}

// reading parses each content once, whichever version has it.
type reading struct {
	*parser
	library *reach.Library
	trees   map[digest.Digest]*syntax.Node
}

func newReading(language lang.Language) (*reading, error) {
	reader, _ := readerOf(language)
	library, err := reach.ParseLibrary(reader.Library)
	return &reading{parser: &parser{Reader: reader}, library: library, trees: map[digest.Digest]*syntax.Node{}}, err
}

func (r *reading) compare(task Task) (Outcome, error) {
	o := Outcome{Unread: map[digest.Digest]string{}}
	older, err := r.read(task.Old, o.Unread)
	if err != nil {
		return o, err
	}
	newer, err := r.read(task.New, o.Unread)
	if err != nil {
		return o, err
	}
	c := newComparison(older, newer, task)
	if Reads(task.Language) {
		o.Held, o.Noted = c.gains()
	}
	o.Calls, o.Steps = c.calls(), map[string][]int{}
	for _, call := range o.Calls {
		o.Steps[call.Path] = newer.steps[call.Path]
	}
	o.Had, o.Has = older.holders(), newer.holders()
	return o, nil
}

func (r *reading) read(files []File, unread map[digest.Digest]string) (*version, error) {
	v := &version{files: map[string]File{}, steps: map[string][]int{}, split: map[string][][]byte{}}
	var trees []reach.File
	for _, f := range files {
		sum := digest.Of(f.Data)
		key := sum
		if path.Ext(f.Path) == ".pth" { // Only some of its lines are code.
			key = digest.Key("pth", string(sum))
		}
		if r.trees[key] == nil {
			tree, err := r.parse(f.Path, f.Data)
			if err != nil {
				return nil, err
			}
			r.trees[key] = tree
		}
		if tree := r.trees[key]; tree.Kind == syntax.Error {
			unread[sum] = fmt.Sprintf("does not parse as %s: %.200s", r.Language, tree.Text)
		} else {
			v.files[f.Path], v.steps[f.Path] = f, tree.Steps
			trees = append(trees, reach.File{Path: f.Path, Tree: tree, Program: f.Program, Aside: f.isAside(), Builds: f.Builds})
		}
	}
	v.Result = reach.Read(r.library, trees, func(code string) *syntax.Node {
		if tree, err := r.parse("evaluated", []byte(code)); err == nil && tree.Kind != syntax.Error {
			return tree
		}
		return nil
	})
	return v, nil
}
