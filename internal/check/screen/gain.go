package screen

import (
	"lilygate/internal/model/capability"
)

// Role says how a file's code comes to run.
type Role string

const (
	// Program is started, as a script is.
	Program Role = "program"
	// Library runs in others' processes: a library, a plugin, a module.
	Library Role = "library"
	// KernelModule runs in the kernel.
	KernelModule Role = "kernel module"
)

// File is a shipped file that has been read, in any language.
type File struct {
	// Package is the binary package, and Path the file's absolute path once it is installed.
	Package      string `json:"package"`
	Architecture string `json:"architecture"`
	Path         string `json:"path"`
	Language     string `json:"language"`
	Role         Role   `json:"role"`
	// Size counts the bytes of code.
	Size int `json:"size"`
	// Uses are those of its own code, and Borrowed those that it reaches by calling another file of the source.
	Uses     []capability.Use `json:"uses,omitempty"`
	Borrowed []capability.Use `json:"borrowed,omitempty"`
	// Exports has each name that others can call, with the grave capabilities that it reaches. It may be nil.
	Exports map[string][]capability.Capability `json:"exports,omitempty"`
}

// Gain is a capability that NEW can reach and OLD could not.
type Gain struct {
	// Use is the one that shows it best, in the file at Path of the binary Package.
	Use           capability.Use `json:"use"`
	Package       string         `json:"package"`
	Path          string         `json:"path"`
	Architectures []string       `json:"architectures"`
	// Finding says that it holds the release. Any other gain is a note.
	Finding bool `json:"finding"`
	// Reason says, as a sentence without its full stop, what is new and why that is a finding or a note.
	Reason string `json:"reason"`
}

// Gains compares the files of two versions of one source package.
func Gains(older, newer []File) []Gain {
	had := map[capability.Capability]bool{}
	for _, f := range older {
		for _, u := range f.Uses {
			had[u.Capability] = true
		}
	}
	var gains []Gain
	for _, f := range newer {
		for _, u := range f.Uses {
			if !had[u.Capability] {
				had[u.Capability] = true
				gains = append(gains, Gain{u, f.Package, f.Path, []string{f.Architecture}, u.Capability.IsGrave(), "No file could before"})
			}
		}
	}
	return gains
}
