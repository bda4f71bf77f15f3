package probe

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"lilygate/internal/run/ptrace"
	"lilygate/internal/run/tracee"
)

const (
	// maxScanned is how much of a process's memory is searched, and maxWritten how many pieces are taken from it.
	maxScanned, maxWritten = 16 << 20, 4
	// A piece ends at so many zeros, and has between the least and the most bytes.
	endingZeros, leastWritten, mostWritten = 256, 16, 64 << 10
)

// Written runs a harness on an input, and returns what it leaves in memory that begins with one of some heads and is not the
// input. Where a harness has the package write its own format, that is what it wrote, but for any zeros at the end.
func (c *Coverage) Written(input []byte, heads [][]byte, timeout time.Duration) ([][]byte, error) {
	answer, err := c.session.Ask(request{Args: c.args, Env: c.env, Inputs: [][]byte{input}, Timeout: timeout, Heads: heads})
	return answer.Written, err
}

// written looks when the harness stops between the input and an empty one.
func (p prober) written(input []byte, heads [][]byte) (pieces [][]byte, err error) {
	looked := false
	next := func(t tracee.Thread) bool {
		if looked {
			return false
		}
		for _, memory := range writable(t) {
			pieces = append(pieces, piecesOf(memory, input, heads)...)
		}
		looked = true
		return true
	}
	_, err = p.runner.Run(append(bytes.Clone(input), ptrace.BatchMark...), p.timeout, false, ptrace.Hooks{Next: next})
	return pieces[:min(len(pieces), maxWritten)], err
}

func writable(t tracee.Thread) (memories [][]byte) {
	left := uint64(maxScanned)
	for line := range strings.Lines(string(t.Proc().Read("maps"))) {
		var start, end uint64
		var permissions string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &permissions); err == nil && permissions == "rw-p" && end-start <= left {
			memories, left = append(memories, t.Read(start, int(end-start))), left-(end-start)
		}
	}
	return memories
}

func piecesOf(memory, input []byte, heads [][]byte) (pieces [][]byte) {
	const aligned = 8
	zeros := make([]byte, endingZeros)
	for _, head := range heads {
		for at := 0; len(pieces) < maxWritten; at++ {
			next := bytes.Index(memory[min(at, len(memory)):], head)
			if next < 0 {
				break
			}
			if at += next; at%aligned != 0 || bytes.HasPrefix(memory[at:], input) {
				continue
			}
			piece, _, ends := bytes.Cut(memory[at:min(len(memory), at+mostWritten)], zeros)
			if at += len(piece); ends && len(piece) >= leastWritten {
				pieces = append(pieces, bytes.Clone(piece))
			}
		}
	}
	return pieces
}
