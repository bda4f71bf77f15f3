package report

import (
	"slices"
	"strings"

	"lilygate/internal/model/capability"
)

// Action is something grave that a shipped file of NEW does, or has the system do, and that OLD's did not.
type Action struct {
	Capability capability.Capability `json:"capability"`
	// Does completes "the file ...", as in "writes /root/.ssh/authorized_keys". A waiver rests on it, so it holds nothing of chance.
	Does string `json:"does"`
	// When completes that, as in "when the package is upgraded". It may be empty.
	When string `json:"when,omitempty"`
	// Package and Path name the file. A maintainer script is under DEBIAN/.
	Package string `json:"package"`
	Path    string `json:"path"`
	// Line is the one of that file that is responsible, if it is known, and Text is that line.
	Line int    `json:"line,omitempty"`
	Text string `json:"text,omitempty"`
	// Caller, if set, is the line of another file by which this one comes to run. It serves to find the lines of the source.
	Caller *Action `json:"-"`
	// Calls holds the first system calls that show it, if it was seen to happen.
	Calls []Call `json:"calls,omitempty"`
}

// Finding returns one that has the action as its proof, and no locations yet.
func (a Action) Finding(kind Kind, evidence Evidence) Finding {
	f := Finding{
		Kind: kind, Evidence: evidence, Action: &a,
		Syscalls: []string{}, Capabilities: []string{string(a.Capability)}, Locations: []Location{},
	}
	for _, call := range a.Calls {
		if !slices.Contains(f.Syscalls, call.Name) {
			f.Syscalls = append(f.Syscalls, call.Name)
		}
	}
	return f
}

// File names the file in words.
func (a Action) File() string {
	if script, isControl := strings.CutPrefix(a.Path, "DEBIAN/"); isControl {
		return "the " + script + " of " + a.Package
	}
	return a.Path
}

// Clause says it in words.
func (a Action) Clause() string {
	return Printable(strings.TrimSpace(a.File() + " " + a.Does + " " + a.When))
}
