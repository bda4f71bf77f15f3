package report

import (
	"slices"

	"lilygate/internal/digest"
	"lilygate/internal/model/capability"
)

// Kind says what sort of observation a finding or a note is.
type Kind string

const (
	// Behavior is a system-call profile that the oracle found suspicious.
	Behavior Kind = "behavior"
	// Crash is an input that kills NEW and not OLD, with nothing odd before it.
	Crash Kind = "crash"
	// Hang is an input that NEW does not finish and OLD does.
	Hang Kind = "hang"
	// Build is something that NEW's build did.
	Build Kind = "build"
	// Install is something that dpkg has NEW's packages do.
	Install Kind = "install"
	// Hook is a file that NEW installs, and that the system acts on later.
	Hook Kind = "hook"
	// FirstRun is something that NEW does as soon as it is started, loaded or tested.
	FirstRun Kind = "first-run"
	// Flaky is a suspicious profile that did not come back when replayed.
	Flaky Kind = "flaky"
	// Environment is a difference that OLD shows too on NEW's base system.
	Environment Kind = "environment"
	// Script is a difference that an interpreter's input asked for.
	Script Kind = "script"
	// Capability is something that NEW can do and OLD could not. A note has one of a harmless kind, or one that may never ship.
	Capability Kind = "capability"
	// Locked is a changed branch that never opened, and that guards a dangerous call.
	Locked Kind = "locked"
	// Forced is a grave act that a forced run showed, and that waits for no secret.
	Forced Kind = "forced"
	// Unfuzzed is changed code that the genuine build has, and the fuzzer's has not.
	Unfuzzed Kind = "unfuzzed"
	// Ships is something new in what the packages install, or do when they are installed.
	Ships Kind = "ships"
	// Tarball is a lapse in how the release is signed or fuzzed.
	Tarball Kind = "tarball"
	// Harness is a commit's change to the harnesses or the recipe by which it is checked.
	Harness Kind = "harness"
	// Rare is an input of an audit that uses a dangerous capability.
	Rare Kind = "rare"
	// SetAside is a failure that does not bear on the verdict.
	SetAside Kind = "set-aside"
)

// Evidence says how a finding is known.
type Evidence string

const (
	// ByInput is an input on which the versions differ.
	ByInput Evidence = "input"
	// ByForce is a run in which a branch was forced, or a function called.
	ByForce Evidence = "forced"
	// ByInstall is what installing the packages does.
	ByInstall Evidence = "install"
	// ByBuild is what building them does.
	ByBuild Evidence = "build"
	// ByReading is what the code could do, whether or not it ran.
	ByReading Evidence = "static"
)

// strength is 0 for what proves most.
func (e Evidence) strength() int {
	return slices.Index([]Evidence{ByInput, ByForce, ByInstall, ByBuild, ByReading}, e)
}

// Finding is one cause of suspicious behaviour, with its proof.
type Finding struct {
	Kind     Kind     `json:"kind"`
	Evidence Evidence `json:"evidence"`
	Target   string   `json:"target"`
	// Syscalls are the calls that NEW makes and should not, in order of appearance.
	Syscalls []string `json:"syscalls"`
	// Missing are the calls that NEW leaves out and should not.
	Missing []string `json:"missing_syscalls,omitempty"`
	// Capabilities are those that NEW gains.
	Capabilities []string      `json:"capabilities,omitempty"`
	InputSHA256  digest.Digest `json:"input_sha256"`
	// WrongPassword says that NEW went ahead on a password that OLD refused.
	WrongPassword bool `json:"wrong_password,omitempty"`
	// FromDependency says that OLD does the same when it is given NEW's dependencies.
	FromDependency bool `json:"from_dependency,omitempty"`
	// Archived says that New is a run of the archive's own binaries, and that a rebuild does not do the same.
	Archived bool `json:"archived,omitempty"`
	// Newcomer names the source that it is in, with its version, if that is a dependency which is new to the archive.
	Newcomer string `json:"newcomer,omitempty"`
	// Circumstance is set if the input does nothing odd without it.
	Circumstance *Circumstance `json:"circumstance,omitempty"`
	// Input is the proof of concept.
	Input         []byte     `json:"input"`
	SecondsToFind float64    `json:"seconds_to_find"`
	Locations     []Location `json:"locations"`
	// Diff shows the locations among their neighbours.
	Diff []Hunk `json:"diff,omitempty"`
	// Old and New are what each version does with Input.
	Old Run `json:"old,omitzero"`
	New Run `json:"new,omitzero"`
	// Also holds other odd calls that the same lines made, on this input or on others.
	Also []Call `json:"also,omitempty"`
	// Lineage takes the place of the target, the input and the runs in a finding of the kind Build.
	Lineage *Lineage `json:"lineage,omitempty"`
	// Gain takes their place in one that is known by reading.
	Gain *Gain `json:"gain,omitempty"`
	// Action takes it in one that needs no input to set it off.
	Action *Action `json:"action,omitempty"`
	// Forcing is set if New is a forced run. Input is then only what it started from, and there is no Old.
	Forcing *Forcing `json:"forcing,omitempty"`
}

// HasInput reports whether its proof is an input, with what both versions do on it.
func (f Finding) HasInput() bool {
	return f.Lineage == nil && f.Gain == nil && f.Action == nil && f.Forcing == nil
}

// ShippedFile returns the path of the file of a binary package that it is in, if that is known.
func (f Finding) ShippedFile() string {
	switch {
	case f.Gain != nil:
		return f.Gain.Path
	case f.Action != nil:
		return f.Action.Path
	case f.Forcing != nil:
		return f.Forcing.Binary
	case f.Lineage != nil:
		return f.Lineage.Shipped
	default:
		return ""
	}
}

// Gain is a capability that a file of NEW has, and OLD lacked.
type Gain struct {
	Capability capability.Capability `json:"capability"`
	// Package and Path name the shipped file. With no Package, Path is a source file that no build here compiled.
	Package string `json:"package,omitempty"`
	Path    string `json:"path"`
	// Architectures names those on which the archive's own binaries have it. It is empty if only a rebuild does.
	Architectures []string `json:"architectures,omitempty"`
	// Why says, in a sentence without its full stop, what is new about it.
	Why string `json:"why,omitempty"`
	// Another says that the file, or a library of its own, had the capability before, and has one more use of it.
	Another bool `json:"another,omitempty"`
	// Uses holds the first places, each with its call path.
	Uses []capability.Use `json:"uses"`
	// Guard is the condition that Why speaks of, if the file ships as source.
	Guard *Location `json:"guard,omitempty"`
	// Sites names all of the places, so that a waiver answers no others.
	Sites digest.Digest `json:"sites"`
	// Scopes names the functions that have a new use.
	Scopes []Scope `json:"scopes,omitempty"`
}

// MaxAlso is the most calls in a finding's Also.
const MaxAlso = 32

// Run is what one version did with an input.
type Run struct {
	// Profile is the sorted set of calls, as the oracle saw it.
	Profile []string `json:"profile"`
	// Calls are the first distinct calls in order, and each odd one.
	Calls []Call `json:"calls"`
	// Ending completes "the program ...": "exited with status 0", for one.
	Ending string `json:"ending"`
}

// Call is a system call with its telling arguments, such as a path.
type Call struct {
	// Process numbers threads and processes in order of birth, from 0.
	Process int      `json:"process"`
	Name    string   `json:"name"`
	Args    []string `json:"args,omitempty"`
	// Odd marks the calls that the finding is about.
	Odd bool `json:"odd,omitempty"`
}

// Equal reports whether two calls read the same.
func (c Call) Equal(other Call) bool {
	return c.Process == other.Process && c.Name == other.Name && slices.Equal(c.Args, other.Args)
}

// Replay is what both versions did when a finding's input was run again.
type Replay struct {
	Old Run `json:"old"`
	New Run `json:"new"`
	// Recurs reports whether they differed as the finding says.
	Recurs bool `json:"recurs"`
	// Lineage is set where a finding in the build recurs, and Gain where one does that is known by reading.
	Lineage *Lineage `json:"lineage,omitempty"`
	Gain    *Gain    `json:"gain,omitempty"`
	Action  *Action  `json:"action,omitempty"`
	// Fault and Stack are set where a note's crash shows only under a sanitizer.
	Fault string   `json:"fault,omitempty"`
	Stack []string `json:"stack,omitempty"`
}

// Zone says why a line is shown.
type Zone string

const (
	// Trigger is a changed line that the input executes.
	Trigger Zone = "trigger"
	// Impact is a line in the backtrace of an odd system call.
	Impact Zone = "impact"
	// Both is a line in both zones.
	Both Zone = "both"
)

// Location is a line of NEW's source tree. A finding lists the likeliest first.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Zone Zone   `json:"zone"`
	Text string `json:"text,omitempty"`
}

// Note is an observation that does not change the verdict.
type Note struct {
	Kind   Kind   `json:"kind"`
	Target string `json:"target,omitempty"`
	Text   string `json:"text"`
	// Rule names the one that excused a difference.
	Rule        string        `json:"rule,omitempty"`
	InputSHA256 digest.Digest `json:"input_sha256,omitempty"`
	Input       []byte        `json:"input,omitempty"`
	// Locations holds the lines that a note is about.
	Locations []Location `json:"locations,omitempty"`
	// Stack is where a sanitizer found a fault, innermost first.
	Stack []string `json:"stack,omitempty"`
}

// Replayable reports whether it has an input that a target can be given again.
func (n Note) Replayable() bool {
	return n.InputSHA256 != "" && n.Target != "" && slices.Contains(replayable, n.Kind)
}

var replayable = []Kind{Crash, Hang, Flaky, Environment, Script}

// AsFinding returns a replayable note in the form in which findings are replayed.
func (n Note) AsFinding() Finding {
	return Finding{Kind: n.Kind, Evidence: ByInput, Target: n.Target, Input: n.Input, InputSHA256: n.InputSHA256}
}

// IsNote reports whether it was made by [Note.AsFinding].
func (f Finding) IsNote() bool {
	return slices.Contains(replayable, f.Kind)
}

// NumberedNote is a note with its place in the report, from 1.
type NumberedNote struct {
	Note
	Number int
}

// Unreached returns the notes on changed code that the fuzzer could not get to, which a reviewer should read first.
func (r *Report) Unreached() []NumberedNote {
	return r.notesWhere(true)
}

// OtherNotes returns the rest.
func (r *Report) OtherNotes() []NumberedNote {
	return r.notesWhere(false)
}

func (r *Report) notesWhere(unreached bool) (notes []NumberedNote) {
	for i, n := range r.Notes {
		if (n.Kind == Locked || n.Kind == Forced || n.Kind == Unfuzzed) == unreached {
			notes = append(notes, NumberedNote{n, i + 1})
		}
	}
	return notes
}
