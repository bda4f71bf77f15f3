// Package buildlog owns the record of a build: which program read and wrote which file. A [Recorder] is told what
// each process opens and starts, and describes each file as it was at that moment. It judges nothing.
package buildlog

import "slices"

// Version changes with what a Record holds, so that no cached build has an older one.
// That includes the names that count as dangerous.
const Version = "5"

// StepID is a step's place in a Record. Zero is none.
type StepID int32

// FileID is a file's, likewise.
type FileID int32

// Record is a build as a graph: steps read files, and write others.
type Record struct {
	Steps []Step
	Files []File
	// Packed holds what dpkg-deb was given, and Debs what the build left.
	Packed []Packed
	Debs   []FileID
}

// Packed is a file of a binary package, or a member of a zip archive in one.
type Packed struct {
	// File is the first that had the content, by itself or as a member.
	File         FileID
	Path, Member string
	// Head is how it begins. It is empty for readable text that ships as it came.
	Head []byte
}

// Step is a program from its exec on, with the subshells and threads that it forks.
type Step struct {
	Parent   StepID
	Children int
	// Program names one of the system's. Image is any other, which the source brought or the build made.
	Program string
	Image   FileID
	Args    []string
	// Reads holds what it opened itself. Whether it read Stdin cannot be seen.
	Reads  []FileID
	Stdin  FileID
	Writes int
	// Copies holds the base names of the unreadable files that it wrote again as they were, in order.
	Copies []string
	// Peers holds the addresses that it tried to reach, but for servers on the loopback that are no name servers.
	Peers []string
}

// Origin says how a file came to be there.
type Origin uint8

const (
	// Made is written by the build.
	Made Origin = iota
	// Original is of the source tree.
	Original
	// System is of a build dependency.
	System
	// Pipe has no content that could be looked at.
	Pipe
)

// File is one content of a file, as it was when it was read.
type File struct {
	Name    string
	Origin  Origin
	Writers []StepID
	// Base is the earlier content, if the writers did not start afresh.
	Base FileID
	Content
}

// Opened returns the names of the source's files that the build read, or changed.
func (r *Record) Opened() map[string]bool {
	names := map[string]bool{}
	for i := range r.Files {
		if r.Files[i].Origin == Original {
			names[r.Files[i].Name] = true
		}
	}
	return names
}

// Compiler returns the step that made a file, if that is a compiler, an assembler or a linker.
func (r *Record) Compiler(file FileID) StepID {
	f := &r.Files[file]
	if len(f.Writers) != 1 || !r.Steps[f.Writers[0]].Is(Toolchain) {
		return 0
	}
	// Go's linker has the system's link the program, and then writes a checksum into it.
	if f.Base != 0 && r.Steps[f.Writers[0]].Program != "link" {
		return 0
	}
	return f.Writers[0]
}

// Compiled returns the names of the source's files that gcc's C or C++ compiler read.
func (r *Record) Compiled() map[string]bool {
	names := map[string]bool{}
	for _, step := range r.Steps {
		for _, id := range step.Reads {
			if (step.Program == "cc1" || step.Program == "cc1plus") && r.Files[id].Origin == Original {
				names[r.Files[id].Name] = true
			}
		}
	}
	return names
}

var goOrRust, clangs = Programs(`compile rustc`), Programs(`clang`)

// IsGoOrRust reports whether one of those compilers ran, and clang did not.
func (r *Record) IsGoOrRust() bool {
	ran := func(k *Kind) bool { return slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Is(k) }) }
	return ran(goOrRust) && !ran(clangs)
}
