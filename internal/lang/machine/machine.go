// Package machine says which capabilities the code of an ELF file or a static library can reach, by reading it.
// It is pure, and goes by what the loader goes by. Symbols and debug information only add names.
package machine

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"lilygate/internal/lang/libc"
	"lilygate/internal/lang/machine/flow"
	"lilygate/internal/lang/machine/image"
	"lilygate/internal/model/capability"
)

const (
	// MaxSize bounds a file. Past a limit a file is refused.
	MaxSize = 2<<30 - 1
	// MaxCode bounds its executable bytes.
	MaxCode = 512 << 20
	// MaxUses bounds the calls in one file that are judged.
	MaxUses = 200_000
)

// ErrForeign is wrapped by the error for a sound file that none of the known processors runs: firmware, BPF, Guile's
// byte code, a library for Windows.
var ErrForeign = image.ErrForeign

// Role says how a file's code comes to run.
type Role string

const (
	// Program is started.
	Program Role = "program"
	// Library is loaded or linked into others' programs: a shared or static library, a plugin, an object.
	Library Role = "library"
	// KernelModule is loaded into the kernel.
	KernelModule Role = "kernel module"
)

// File is what reading shows.
type File struct {
	// Architecture is Debian's name for the processor. It is armhf for armel too.
	Architecture string `json:"architecture"`
	// Language is "c", unless the file has the runtime of "go", "rust", "ocaml" or "haskell". It is the file's own word.
	Language string   `json:"language"`
	Role     Role     `json:"role"`
	Soname   string   `json:"soname,omitempty"`
	Needs    []string `json:"needs,omitempty"`
	// Size counts the bytes of code.
	Size int `json:"size"`
	// Texts holds the checksums of its strings, sorted. Unlike its code, those are the same under another compiler.
	Texts []uint32 `json:"-"`
	// Uses are those of its own code, the most alarming first: each call that is grave, and examples of the rest.
	Uses []capability.Use `json:"uses,omitempty"`
	// Borrowed are those that it reaches by calling another file. Link finds them.
	Borrowed []capability.Use `json:"borrowed,omitempty"`
	// Exports has each function that others can call by name, with the grave capabilities that it reaches.
	Exports map[string][]capability.Capability `json:"exports,omitempty"`

	graph *graph
}

// Read reads one file, and keeps no reference to data. After an error nothing is known of the file.
func Read(data []byte) (file *File, err error) {
	// The debug packages of Go's library are not hardened against hostile files.
	defer func() {
		if fault := recover(); fault != nil {
			file, err = nil, fmt.Errorf("it is malformed: %v", fault)
		}
	}()
	return read(data)
}

func read(data []byte) (*File, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("it is larger than %d bytes", MaxSize)
	}
	m, err := image.Load(data)
	if err != nil {
		return nil, err
	}
	file := &File{Language: languageOf(m), Role: roleOf(m), Soname: m.Soname, Needs: m.Needs}
	if m.ISA == nil { // An empty archive.
		return file, nil
	}
	file.Architecture, file.Texts = m.ISA.Name, textSums(m)
	for _, r := range m.Regions {
		if r.Executable {
			file.Size += len(r.Data)
		}
	}
	if file.Size > MaxCode {
		return nil, fmt.Errorf("it has more than %d bytes of code", MaxCode)
	}
	program, err := flow.Read(m, libc.Calls{})
	if err != nil {
		return nil, err
	}
	file.graph = newGraph(m, program)
	found, err := search(m, program, file.graph)
	if err != nil {
		return nil, err
	}
	file.graph.found = found
	locate(data, found)
	file.describe()
	return file, nil
}

func roleOf(m *image.Image) Role {
	switch {
	case m.IsProgram:
		return Program
	case slices.Contains(m.Sections, ".gnu.linkonce.this_module"):
		return KernelModule
	default:
		return Library
	}
}

func languageOf(m *image.Image) string {
	if slices.Contains(m.Sections, ".go.buildinfo") {
		return "go"
	}
	for _, symbol := range m.Symbols {
		switch {
		case strings.HasPrefix(symbol.Name, "caml_call_gc"), symbol.Name == "caml_startup_code":
			return "ocaml"
		case symbol.Name == "hs_main", symbol.Name == "stg_upd_frame_info":
			return "haskell"
		}
	}
	for _, r := range m.Regions {
		switch {
		case bytes.Contains(r.Data, []byte("library/std/src/")):
			return "rust"
		case bytes.Contains(r.Data, []byte("\x00GHCRTS\x00")):
			return "haskell"
		}
	}
	return "c"
}
