// Package trace says what one run of a target did: its system calls, its ending, and
// its path through the change. Packages ptrace and probe observe these, and the checks judge them.
package trace

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/change"
)

// Phase tells a program's start-up from its work on the input.
type Phase uint8

const (
	// Startup lasts until a harness is called, a command first touches its input, or
	// a server first reads from its client. Its other threads finish what they are at first.
	Startup Phase = iota
	// Input is all that follows, exit handlers included.
	Input
)

// Event is a system call.
type Event struct {
	Phase Phase
	// Process numbers threads and processes in order of birth, from 0.
	Process int
	Call    string
	// Args holds the arguments that say what the call acts on, as text.
	Args []string
	// Dir is the directory that the first of them is relative to, if that is a relative path.
	Dir string
	// Destination is the absolute path that a rename or a link makes.
	Destination string
	// Temporary says that it opens a file which must not exist yet, as mkstemp does.
	Temporary bool
	// Table says that it loads one of the C library's converters, locales or time zones. A release that
	// takes one more input for Latin-2, or prints a date, has not thereby begun to read files and map code.
	Table bool
	// Stack holds the package's lines in the backtrace, innermost first, for the
	// calls that it was asked for.
	Stack []change.Line
}

// Trace is one run of a target on one input.
type Trace struct {
	// Events holds each distinct call once, in order of first appearance.
	Events []Event
	Ending Ending
	// Consumed reports whether the target got to work on the input at all: a
	// harness returned, or a command opened or read its input.
	Consumed bool
	// Errors is the start of standard error, if that was asked for.
	Errors []byte
}

// Ending is how a run's first process ended.
type Ending struct {
	Status int
	// Signal is the signal that killed the process, or zero.
	Signal syscall.Signal
	// TimedOut reports that the tracer had to stop the process.
	TimedOut bool
}

// Finished reports whether the process came to an end of its own choosing.
func (e Ending) Finished() bool {
	return e.Signal == 0 && !e.TimedOut
}

// String completes the sentence "the program ...".
func (e Ending) String() string {
	switch {
	case e.TimedOut:
		return "did not finish"
	case e.Signal != 0:
		return "was killed by " + unix.SignalName(e.Signal)
	default:
		return fmt.Sprintf("exited with status %d", e.Status)
	}
}

// Words that appear among the arguments of memory calls.
const (
	// Executable marks a mapping that can hold code.
	Executable = "executable"
	// Anonymous marks a mapping that no file backs.
	Anonymous = "anonymous"
)
