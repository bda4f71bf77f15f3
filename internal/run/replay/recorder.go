package replay

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"lilygate/internal/digest"
	"lilygate/internal/run/buildlog"
)

// Past either limit a build has no record.
const (
	// maxKept bounds the contents that no command made: sources, headers and the like.
	maxKept = 1 << 30
	// maxRecord bounds the commands and the lists of their files, in bytes.
	maxRecord = 128 << 20
)

// variables are those of the environment that change what a compiler or a linker makes.
var variables = strings.Fields(`CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH LD_RUN_PATH SOURCE_DATE_EPOCH`)

// Recorder makes a record of what it is told. It never fails a build: one that it cannot follow is left with none.
type Recorder struct {
	record
	dir string
	// open returns nil if there is no such file.
	open func(name string) *buildlog.Handle
	// seen spares reading a header for each command.
	seen   map[version]digest.Digest
	places map[file]int32
	kept   map[digest.Digest]bool

	keptBytes, recordBytes int
	err                    error
}

// version is a file until it changes.
type version struct {
	buildlog.Inode
	size, modified int64
}

// NewRecorder empties the folder in which the record is to be.
func NewRecorder(dir string, open func(name string) *buildlog.Handle) *Recorder {
	r := &Recorder{dir: dir, open: open, seen: map[version]digest.Digest{}, places: map[file]int32{}, kept: map[digest.Digest]bool{}}
	r.Makers, r.Alike, r.Strays = map[digest.Digest]int{}, map[digest.Digest]digest.Digest{}, map[digest.Digest]bool{}
	if r.err = os.RemoveAll(dir); r.err == nil {
		r.err = os.MkdirAll(dir, 0o700)
	}
	return r
}

// Finish stores the record.
func (r *Recorder) Finish() {
	if r.err != nil || r.save(r.dir) != nil {
		_ = os.RemoveAll(r.dir) // A part of a record does not load.
	}
}

// Compilation is a compiler's driver while it runs, with the programs that it starts.
type Compilation struct {
	recorder *Recorder
	command
	written map[string]bool
	// lost says that it has read what cannot be put back.
	lost bool
}

// Start is told of a driver. The first argument is the absolute path by which to start it again.
func (r *Recorder) Start(args, environment []string, dir string) *Compilation {
	c := &Compilation{recorder: r, command: command{Args: args, Dir: dir}, written: map[string]bool{}}
	c.lost = r.err != nil || !isInside(dir+"/any") || slices.Contains(args, "-")
	for _, setting := range environment {
		if name, _, _ := strings.Cut(setting, "="); slices.Contains(variables, name) {
			c.Env = append(c.Env, setting)
		}
	}
	return c
}

func (c *Compilation) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return c.Dir + "/" + name
}

// Read is told of a file that it has opened by some name.
func (c *Compilation) Read(name string, h buildlog.Handle) {
	name = c.absolute(name)
	switch r := c.recorder; {
	case c.lost || h.System && !h.Pipe && !isInside(name) || c.written[name]:
	case h.Pipe || !isInside(name):
		c.lost = true
	default:
		c.Inputs = append(c.Inputs, r.place(file{Path: name, Digest: r.identify(name, h)}))
	}
}

// Write is told of a file that it has opened to write.
func (c *Compilation) Write(name string) {
	c.written[c.absolute(name)] = true
}

// End keeps the command, if it has left machine code.
func (c *Compilation) End() {
	r, prints := c.recorder, map[digest.Digest]digest.Digest{}
	for name := range c.written {
		if c.lost || !isInside(name) {
			continue
		}
		c.Folders = append(c.Folders, folderOf(name))
		if h := r.open(name); h != nil && !h.Pipe {
			h.View(func(data []byte) {
				if parse(data) != nil {
					d := digest.Of(data)
					c.Outputs, prints[fingerprint(data)] = append(c.Outputs, file{Path: name, Digest: d}), d
				}
			})
		}
	}
	if len(c.Outputs) == 0 {
		return
	}
	slices.Sort(c.Inputs)
	c.Inputs = slices.Compact(c.Inputs)
	r.add(c.command)
	for mark, d := range prints {
		if mark != "" {
			r.Alike[mark] = d
		}
	}
}

func (r *Recorder) add(c command) {
	const perInput = 4
	r.grow(perInput*len(c.Inputs) + len(strings.Join(slices.Concat(c.Args, c.Env, c.Folders), " ")))
	if r.err != nil {
		return
	}
	for _, output := range c.Outputs {
		// What was read before any command made it stays as it was kept.
		if _, made := r.Makers[output.Digest]; !made && !r.kept[output.Digest] {
			r.Makers[output.Digest] = len(r.Commands)
		}
	}
	r.Commands = append(r.Commands, c)
}

func (r *Recorder) grow(size int) {
	if r.recordBytes += size; r.recordBytes > maxRecord {
		r.err = fmt.Errorf("the commands take more than %d MiB", maxRecord>>20)
	}
}

func (r *Recorder) place(f file) int32 {
	at, known := r.places[f]
	if !known {
		r.grow(len(f.Path) + len(f.Digest))
		at = int32(len(r.Files))
		r.places[f], r.Files = at, append(r.Files, f)
	}
	return at
}

// identify returns the content that takes a file's place in a replay.
func (r *Recorder) identify(name string, h buildlog.Handle) digest.Digest {
	v := version{Inode: h.Inode, size: h.Size, modified: h.Modified}
	if r.seen[v] == "" {
		h.View(func(data []byte) {
			if bytes.HasPrefix(data, []byte(thinMagic)) {
				r.seen[v] = r.thinLibrary(name, data)
			} else {
				r.seen[v] = r.content(data)
			}
		})
	}
	if h.Size == 0 {
		return r.content(nil)
	}
	return r.seen[v]
}

// content takes a static library apart, since its members are what was compiled.
func (r *Recorder) content(data []byte) digest.Digest {
	objects, isLibrary := objectsOf(data)
	if !isLibrary {
		return r.single(data)
	}
	var members []digest.Digest
	for _, object := range objects {
		members = append(members, r.single(object))
	}
	return r.library(members)
}

func (r *Recorder) thinLibrary(name string, data []byte) digest.Digest {
	var members []digest.Digest
	for _, member := range thinNames(data) {
		if !path.IsAbs(member) {
			member = folderOf(name) + "/" + member
		}
		if h := r.open(member); h != nil && !h.Pipe {
			h.View(func(data []byte) { members = append(members, r.single(data)) })
		}
	}
	return r.library(members)
}

// single keeps a content, unless a command makes it.
func (r *Recorder) single(data []byte) digest.Digest {
	d := digest.Of(data)
	if _, made := r.Makers[d]; made || r.kept[d] {
		return d
	}
	if alike := r.Alike[fingerprint(data)]; alike != "" {
		return alike
	}
	r.kept[d] = true
	if isCompiled(data) {
		r.Strays[d] = true
		return d
	}
	if r.keptBytes += len(data); r.keptBytes > maxKept {
		r.err = fmt.Errorf("the compilers read more than %d MiB", maxKept>>20)
	}
	if r.err == nil {
		r.err = os.WriteFile(path.Join(r.dir, string(d)), data, 0o644)
	}
	return d
}

// library adds a command that makes a static library of some contents.
func (r *Recorder) library(members []digest.Digest) digest.Digest {
	parts := []string{"library"}
	for _, member := range members {
		parts = append(parts, string(member))
	}
	d := digest.Key(parts...)
	if _, made := r.Makers[d]; made {
		return d
	}
	c := command{Args: []string{"/usr/bin/ar", "qcs", "library.a"}, Dir: path.Join(buildDir, "libraries", string(d))}
	c.Outputs = []file{{Path: c.Dir + "/library.a", Digest: d}}
	for i, member := range members {
		name := fmt.Sprint(i, ".o")
		c.Args, c.Inputs = append(c.Args, name), append(c.Inputs, r.place(file{Path: c.Dir + "/" + name, Digest: member}))
	}
	r.add(c)
	return d
}
