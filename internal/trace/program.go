package trace

import (
	"bytes"
	"time"

	"lilygate/internal/sandbox"
)

// InputPath is where a target finds its input. It is the same in every flavour
// and on both sides.
const InputPath = "/tmp/input"

// Between two of these marks is an input of its own. lilygate-driver.c knows them too.
var (
	sequenceMark = []byte("\n--lilygate: and then--\n")
	// batchMark makes the driver stop for the tracer as well.
	batchMark = []byte("\n--lilygate: meanwhile--\n")
)

// Sequence returns an input that gives a harness several in turn, in one process.
func Sequence(inputs ...[]byte) []byte {
	return bytes.Join(inputs, sequenceMark)
}

// IsSequence reports whether an input is several.
func IsSequence(input []byte) bool {
	return bytes.Contains(input, sequenceMark)
}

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
}

// limits bounds a tracer's sandbox. Each run has its own, short deadline.
var limits = sandbox.Limits{Time: 30 * 24 * time.Hour, Memory: 4 << 30, Disk: 8 << 30, Processes: 512}
