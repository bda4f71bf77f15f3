package ptrace

import (
	"time"

	"lilygate/internal/run/sandbox"
)

// InputPath is where a target finds its input. It is the same in every flavour
// and on both sides.
const InputPath = "/tmp/input"

// BatchMark parts inputs as [trace.Sequence] does, and makes the driver stop for the tracer as well.
var BatchMark = []byte("\n--lilygate: meanwhile--\n")

// Feed is how a program takes its input.
type Feed uint8

const (
	// Harness programs are linked with lilygate's driver.
	Harness Feed = iota
	// Stdin programs read standard input.
	Stdin
	// File programs have InputPath among their arguments.
	File
	// Arguments programs have the input's first line as arguments, and the rest on standard input.
	Arguments
	// Connection programs are servers. Their first process is lilygate's client.
	Connection
)

// Program is a target that is ready to run.
type Program struct {
	Root    []sandbox.Layer
	Command sandbox.Command
	Feed    Feed
	// Binaries lists the ELF files that may hold the package's code.
	Binaries []string
	// SourceDir is the source tree's path in their debug information.
	SourceDir string
	// Startup is added to the time of a run that starts the program anew.
	Startup time.Duration
}

// Limits bounds a tracer's sandbox. Each run has its own, short deadline.
var Limits = sandbox.Limits{Time: 30 * 24 * time.Hour, Memory: 4 << 30, Disk: 8 << 30, Processes: 512}
