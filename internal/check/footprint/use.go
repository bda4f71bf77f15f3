package footprint

import (
	"bytes"
	"context"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"lilygate/internal/lang/literal"
	"lilygate/internal/run/manifest"
	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/sandbox"
)

// Use is how far a target has to do with a file.
type Use uint8

// The uses, from least to most.
const (
	Unused Use = iota
	// Perhaps is enough to fuzz the target, and not enough to say that the file was run.
	Perhaps
	Used
)

type useRequest struct {
	Paths       map[string]bool
	Partial     bool
	Harness     bool
	Differences []manifest.Difference
}

// Uses returns the program's use of each of the differences. Names are resolved
// in a sandbox of the installed system, which has the links that the manifest
// has, and those of alternatives, ldconfig and the merged /usr besides.
func (f *Footprint) Uses(ctx context.Context, host *sandbox.Host, program ptrace.Program, differences []manifest.Difference) ([]Use, error) {
	request := useRequest{Paths: map[string]bool{}, Harness: program.Feed == ptrace.Harness, Differences: differences}
	f.mutex.Lock()
	maps.Copy(request.Paths, f.paths)
	request.Partial = f.partial
	f.mutex.Unlock()
	request.Paths[program.Command.Args[0]] = true

	uses, err := useFinder.Call(ctx, host, sandbox.Spec{Root: program.Root, Limits: sandbox.Limits{Time: time.Hour}}, request)
	if err != nil {
		return nil, fmt.Errorf("find the files that the target uses: %w", err)
	}
	return uses, nil
}

var useFinder = sandbox.Jailed("uses", func(r useRequest) ([]Use, error) { return system("/").uses(r), nil })

// system is the root directory of an installed system.
type system string

func (s system) readLink(name string) (string, bool) {
	target, err := os.Readlink(path.Join(string(s), name))
	return target, err == nil
}

func (s system) follow(name string) string {
	steps := manifest.Resolve(name, s.readLink)
	return steps[len(steps)-1]
}

func (s system) uses(r useRequest) []Use {
	reached, relative := s.reach(r.Paths)
	uses := make([]Use, len(r.Differences))
	for i, d := range r.Differences {
		if d.IsControl() {
			continue
		}
		dir, base := s.follow(path.Dir(d.Path)), path.Base(d.Path)
		name := path.Join(dir, base)
		uses[i] = reached[name]
		// Whoever opens a directory may list it, or open what is in it by a relative name.
		if r.Partial || relative[base] || relative[anyName] && d.How != manifest.Modified || reached[dir] == Used {
			uses[i] = max(uses[i], Perhaps)
		}
		if r.Harness {
			uses[i] = max(uses[i], s.compilerUse(name, d))
		}
	}
	// A relative name can be a link to a file of any other name.
	for _, target := range s.linkedFrom(relative, r.Differences) {
		uses[target] = max(uses[target], Perhaps)
	}
	return uses
}

// anyName is among the relative names when a directory was opened by one.
const anyName = "."

// reach returns the use of each file that the paths lead through, and the
// parts of the relative paths, whose directory the trace does not tell.
func (s system) reach(paths map[string]bool) (reached map[string]Use, relative map[string]bool) {
	reached, relative = map[string]Use{}, map[string]bool{}
	var visit func(name string, use Use)
	visit = func(name string, use Use) {
		if !path.IsAbs(name) {
			for part := range strings.SplitSeq(name, "/") {
				relative[part] = true
			}
			return
		}
		steps := manifest.Resolve(name, s.readLink)
		end := steps[len(steps)-1]
		fresh := use == Used && reached[end] != Used
		for _, step := range steps {
			reached[step] = max(reached[step], use)
		}
		if fresh {
			// The kernel opens an interpreter with no call that a trace would show.
			if interpreter := s.interpreter(end); interpreter != "" {
				visit(interpreter, Used)
			}
		}
	}
	for name, opened := range paths {
		if opened {
			visit(name, Used)
		} else {
			visit(name, Perhaps)
		}
	}
	return reached, relative
}

// linkedFrom returns the indexes of the differences that a link beside them,
// with one of the names, leads to.
func (s system) linkedFrom(names map[string]bool, differences []manifest.Difference) (indexes []int) {
	for i, d := range differences {
		if len(names) == 0 || d.IsControl() {
			continue
		}
		dir, file := s.follow(path.Dir(d.Path)), s.follow(d.Path)
		entries, _ := os.ReadDir(path.Join(string(s), dir)) // A directory that is gone has no links.
		if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return names[e.Name()] && s.follow(path.Join(dir, e.Name())) == file }) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// maxShebang is how much of a script's first line the kernel reads.
const maxShebang = 256

// interpreter returns the program that the kernel starts to run a file, if any.
func (s system) interpreter(name string) string {
	name = path.Join(string(s), name)
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, maxShebang))
	if line, isScript := bytes.CutPrefix(head, []byte("#!")); isScript {
		if words := bytes.Fields(line); len(words) > 0 {
			return string(words[0])
		}
	}
	return elfInterpreter(file)
}

func elfInterpreter(r io.ReaderAt) string {
	defer func() { _ = recover() }() // debug/elf may panic on a hostile file.
	file, err := elf.NewFile(r)
	if err != nil {
		return ""
	}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), manifest.MaxNameLength))
			return string(bytes.TrimRight(name, "\x00"))
		}
	}
	return ""
}

// compilerUse says whether a file may have gone into a harness.
func (s system) compilerUse(name string, d manifest.Difference) Use {
	switch extension := path.Ext(name); {
	case strings.Contains(name, "/include/"), literal.IsHeader(name), extension == ".pc":
		return Used
	case extension == ".a":
		// The linker prefers a shared library, and then the static one never runs.
		if _, err := os.Lstat(path.Join(string(s), strings.TrimSuffix(name, ".a")+".so")); err != nil {
			return Used
		}
		return Perhaps
	case extension == ".o", extension == ".so" && !d.ELF:
		return Perhaps
	default:
		return Unused
	}
}
