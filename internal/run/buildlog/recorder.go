package buildlog

import (
	"fmt"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"

	"lilygate/internal/digest"
)

const (
	// maxNodes bounds steps, files and the members of zip archives together, and maxReads what
	// is read. Both are several times what a browser's build takes.
	maxNodes = 4_000_000
	maxReads = 100_000_000
	maxPeers = 64
	// maxArgumentBytes is what is kept of a command line, besides options of two characters.
	maxArgumentBytes = 2048
)

// DomainPort is that of name servers.
const DomainPort = 53

// Inode tells files apart, whatever their names.
type Inode struct{ Device, Number uint64 }

// Handle is a file or a pipe that a process has open.
type Handle struct {
	Inode
	Size, Modified int64
	// System says that the build's user does not own it.
	Pipe, System bool
	Name         func() string
	// View passes the content to a function, if it can be read.
	View func(func([]byte))
}

// Recorder makes a Record of what it is told.
type Recorder struct {
	record Record
	inodes map[Inode]*inode
	// alike holds the first file of each content, so that a copy is the file itself.
	alike map[digest.Digest]FileID
	// zipped holds the first zip archive that had each content as a member.
	zipped map[digest.Digest]FileID
	copies copies
	// opens counts how often each step has opened a file to read it.
	opens   []map[FileID]int
	reads   int
	packing []bool
}

// inode is what has become of a file.
type inode struct {
	// original is its name in the source tree, until it is first read or overwritten.
	original string
	pipe     bool
	latest   FileID
	// size and modified are as they were for latest.
	size, modified int64
	// writers have opened it since.
	writers []StepID
}

// NewRecorder starts with the source tree's files and their names.
func NewRecorder(tree map[Inode]string) *Recorder {
	r := &Recorder{
		record: Record{Steps: make([]Step, 1), Files: make([]File, 1)},
		opens:  make([]map[FileID]int, 1), packing: make([]bool, 1),
		inodes: map[Inode]*inode{}, alike: map[digest.Digest]FileID{}, zipped: map[digest.Digest]FileID{},
		copies: copies{unreadable: map[string]bool{}, made: map[copying]bool{}},
	}
	for id, name := range tree {
		r.inodes[id] = &inode{original: name}
	}
	return r
}

// Err says that the build has passed a limit.
func (r *Recorder) Err() error {
	if len(r.record.Steps)+len(r.record.Files)+len(r.record.Packed)+len(r.zipped) > maxNodes || r.reads > maxReads {
		return fmt.Errorf("the build is too large to watch: it has more than %d programs and files, or %d reads",
			maxNodes, maxReads)
	}
	return nil
}

// Exec starts a step. Standard input and output are nil unless they are files or pipes.
func (r *Recorder) Exec(parent StepID, program Handle, args []string, stdin, stdout *Handle) StepID {
	id, step := StepID(len(r.record.Steps)), Step{Parent: parent, Args: shorten(args)}
	if program.System {
		step.Program = path.Base(program.Name())
	} else {
		step.Image = r.current(program)
	}
	if stdin != nil {
		// A shell opens a redirection for its command, and does not read it itself.
		step.Stdin = r.current(*stdin)
		if r.opens[parent][step.Stdin] > 0 {
			r.opens[parent][step.Stdin]--
		}
	}
	r.record.Steps[parent].Children++
	r.record.Steps = append(r.record.Steps, step)
	r.opens = append(r.opens, nil)
	r.packing = append(r.packing, r.packing[parent] || step.Packs())
	if stdout != nil {
		r.addWriter(id, *stdout)
	}
	return id
}

func shorten(args []string) (kept []string) {
	const shortest = 2
	room := maxArgumentBytes
	for _, arg := range args {
		if len(arg) > max(room, shortest) {
			arg = arg[:max(room, 0)] + "..."
		}
		room -= len(arg) + 1
		if arg != "..." || len(kept) == 0 || !strings.HasSuffix(kept[len(kept)-1], "...") {
			kept = append(kept, strings.Clone(arg))
		}
	}
	return kept
}

// IgnoresSystem reports whether a step's reading of the system's files says nothing.
func (r *Recorder) IgnoresSystem(step StepID) bool {
	return r.record.Steps[step].Is(Toolchain)
}

// Read is told of a file that a step has opened to read.
func (r *Recorder) Read(step StepID, h Handle) {
	if known := r.inodes[h.Inode]; known != nil && slices.Contains(known.writers, step) && r.record.Steps[step].Is(Toolchain) {
		return // It is not finished.
	}
	file := r.current(h)
	if r.opens[step] == nil {
		r.opens[step] = map[FileID]int{}
	}
	r.opens[step][file]++
	if r.opens[step][file] == 1 {
		r.reads++
	}
	if r.packing[step] && !h.Pipe && !h.System {
		r.pack(file, h)
	}
}

// Write is told of a file that a step has opened to write, once the opening has emptied it or not.
func (r *Recorder) Write(step StepID, h Handle) {
	known := r.inodes[h.Inode]
	switch {
	case h.Pipe:
	case h.Size == 0:
		r.inodes[h.Inode] = &inode{}
		r.copies.claim([]StepID{step}, h.Name())
	// The go command adds to an archive that the compiler wrote.
	case known != nil && (known.original != "" || r.isCompiledByOther(known, step)):
		r.current(h)
	}
	r.addWriter(step, h)
}

func (r *Recorder) isCompiledByOther(known *inode, step StepID) bool {
	return len(known.writers) == 1 && known.writers[0] != step && r.record.Steps[known.writers[0]].Is(Toolchain)
}

func (r *Recorder) addWriter(step StepID, h Handle) {
	writers := &r.inode(h).writers
	if h.Pipe {
		writers = &r.record.Files[r.current(h)].Writers
	}
	if last := len(*writers) - 1; last < 0 || (*writers)[last] != step {
		*writers = append(*writers, step)
		r.record.Steps[step].Writes++
	}
}

// Reach is told of an address that a step has tried.
func (r *Recorder) Reach(step StepID, peer string) {
	// A test's own servers must not crowd out the rest.
	place, err := netip.ParseAddrPort(peer)
	if host := place.Addr().Unmap(); err != nil || place.Port() != DomainPort && (host.IsLoopback() || host.IsUnspecified()) {
		return
	}
	if s := &r.record.Steps[step]; len(s.Peers) < maxPeers && !slices.Contains(s.Peers, peer) {
		s.Peers = append(s.Peers, peer)
	}
}

func (r *Recorder) inode(h Handle) *inode {
	// A file that was removed, as by the clean target, may leave its number to a FIFO.
	if known := r.inodes[h.Inode]; known == nil || h.Pipe && !known.pipe {
		r.inodes[h.Inode] = &inode{pipe: h.Pipe}
	}
	return r.inodes[h.Inode]
}

// current returns a file as it is now.
func (r *Recorder) current(h Handle) FileID {
	known := r.inode(h)
	if known.latest != 0 && (h.Pipe || known.writers == nil && known.size == h.Size && known.modified == h.Modified) {
		return known.latest
	}
	file := File{Name: known.original, Origin: Original}
	if known.original == "" {
		file = File{Name: h.Name(), Writers: known.writers, Base: known.latest}
		if before := r.record.Files[known.latest]; known.writers == nil {
			file.Writers, file.Base = before.Writers, before.Base // They had not finished.
		}
	}
	if h.Pipe {
		file.Origin = Pipe
	} else if h.System {
		file.Origin = System
	}
	*known = inode{pipe: h.Pipe, latest: r.add(file, h), size: h.Size, modified: h.Modified}
	return known.latest
}

func (r *Recorder) add(file File, h Handle) FileID {
	id := FileID(len(r.record.Files))
	r.record.Files = append(r.record.Files, file)
	f := &r.record.Files[id]
	switch {
	case h.Pipe:
	case r.record.Compiler(id) != 0:
		h.View(func(data []byte) { f.Content = Content{Size: h.Size, Pieces: pieces(data)} })
	default:
		h.View(func(data []byte) { r.look(id, data) })
	}
	first, seen := r.alike[f.Digest]
	r.copies.meet(f, &r.record.Files[first])
	switch {
	case f.Digest == "":
	case !seen:
		r.alike[f.Digest] = id
	case f.Pieces != nil:
	// A file that was made twice may have been made in two ways.
	case f.Origin == Made && (first == f.Base || r.record.Files[first].Origin != Made || r.isCopy(f, first)):
		r.record.Files = r.record.Files[:id]
		return first
	}
	return id
}

func (r *Recorder) isCopy(f *File, of FileID) bool {
	return slices.ContainsFunc(f.Writers, func(w StepID) bool { return r.opens[w][of] > 0 || r.record.Steps[w].Stdin == of })
}

// Finish returns the record of a build that has left some .debs.
func (r *Recorder) Finish(debs []Handle) Record {
	for _, deb := range debs {
		deb.View = func(func([]byte)) {}
		r.record.Debs = append(r.record.Debs, r.current(deb))
	}
	for step, opens := range r.opens {
		maps.DeleteFunc(opens, func(_ FileID, count int) bool { return count == 0 })
		r.record.Steps[step].Reads = slices.Collect(maps.Keys(opens))
	}
	r.copies.enter(r.record.Steps)
	r.joinLooseEnds()
	return r.record
}
