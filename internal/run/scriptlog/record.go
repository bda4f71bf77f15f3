// Package scriptlog owns the record of what maintainer scripts did: each call by dpkg, and each effect on the system
// with the line that had it. It goes by what became of a file, not by the tool that was used.
package scriptlog

import (
	"golang.org/x/sys/unix"

	"lilygate/internal/digest"
)

// Record is what the scripts of one source's packages did while a command ran.
type Record struct {
	Runs []Run `json:",omitempty"`
	Acts []Act `json:",omitempty"`
	// Broken says why the command failed, though every script seemed to dpkg to succeed.
	Broken string `json:",omitempty"`
	// Stalled says that the command was stopped at a limit.
	Stalled bool `json:",omitempty"`
}

// Run is one call of a maintainer script.
type Run struct {
	Package string
	// Script is preinst, postinst, prerm, postrm or config.
	Script string
	Args   []string
	Digest digest.Digest
	// Failure completes "the script ...". It is empty if that succeeded.
	Failure string `json:",omitempty"`
	// Stalled says that it was stopped at its time limit.
	Stalled bool `json:",omitempty"`
}

// Origin says who is behind an act.
type Origin struct {
	// Run is an index of the record's runs.
	Run int
	// Script differs from the run's where debconf has a postinst start the config script.
	Script string
	// Line is zero unless the script is in the shell.
	Line int    `json:",omitempty"`
	Text string `json:",omitempty"`
	// Program is the file that the acting process was last told to execute.
	Program string
}

func (o Origin) isLineOf(other Origin) bool {
	return o.Run == other.Run && o.Script == other.Script && o.Line == other.Line
}

// Verb is a kind of act.
type Verb string

// The subject of each is a file, unless it says otherwise.
const (
	// Write makes a file, or changes its content.
	Write Verb = "write"
	// Try is a Write that the sandbox refused, or had no folder for.
	Try Verb = "try"
	// Remove deletes one, or moves it away.
	Remove Verb = "remove"
	// Permit changes only its mode or owner.
	Permit Verb = "permit"
	// Share gives it an access control list.
	Share Verb = "share"
	// Empower gives it file capabilities, whose mask is the Detail.
	Empower Verb = "empower"
	// Read opens a secret, or tries to.
	Read Verb = "read"
	// Divert has dpkg put a package's file at the Detail instead.
	Divert Verb = "divert"
	// Override has dpkg give a file the mode After, now and in every upgrade.
	Override Verb = "override"
	// Reach connects or sends to an address, and Listen binds one.
	Reach  Verb = "reach"
	Listen Verb = "listen"
	// LookUp asks the resolver for a name.
	LookUp Verb = "look up"
	// Linger leaves a program running after the script has ended.
	Linger Verb = "linger"
	// Call is a system call that is telling whatever its arguments.
	Call Verb = "call"
)

// Absent is the Detail of a Read of a file that is not there.
const Absent = "absent"

// Act is one effect on the system.
type Act struct {
	Origin
	Verb    Verb
	Subject string
	Detail  string `json:",omitempty"`
	// Syscall is the first that shows it.
	Syscall string `json:",omitempty"`
	// ByOwnProgram says that the Program is one that this source ships, or that its scripts made.
	ByOwnProgram bool `json:",omitempty"`

	Standing
	Before File `json:",omitzero"`
	After  File `json:",omitzero"`
	// IsText is set for text that grants access, or that the system runs. Added and Removed then hold the lines that changed.
	IsText  bool     `json:",omitempty"`
	Added   []string `json:",omitempty"`
	Removed []string `json:",omitempty"`
}

// Standing says whose a file is.
type Standing struct {
	// Owner is a package of another source that shipped it before the scripts ran.
	Owner string `json:",omitempty"`
	// Shipped says that this source ships it, and Made that its scripts created it.
	Shipped bool `json:",omitempty"`
	Made    bool `json:",omitempty"`
}

// IsPackaged reports whether any package ships it.
func (s Standing) IsPackaged() bool {
	return s.Shipped || s.Owner != ""
}

// File is the state of one. It is zero if there is none.
type File struct {
	Mode     uint32 `json:",omitempty"`
	UID, GID uint32 `json:",omitempty"`
	// Target is where a symbolic link leads in the end.
	Target     string   `json:",omitempty"`
	OfTarget   Standing `json:",omitzero"`
	IsDangling bool     `json:",omitempty"`
}

// Exists is false of the zero File.
func (f File) Exists() bool {
	return f.Mode != 0
}

// IsDir reports whether it is a folder.
func (f File) IsDir() bool {
	return f.Mode&unix.S_IFMT == unix.S_IFDIR
}

// SetsID reports whether it runs as its owner or its group.
func (f File) SetsID() bool {
	return f.Mode&unix.S_IFMT == unix.S_IFREG && f.Mode&(unix.S_ISUID|unix.S_ISGID) != 0
}
