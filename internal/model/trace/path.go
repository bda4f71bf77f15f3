package trace

import (
	"bytes"

	"lilygate/internal/model/change"
)

// Path is what one run executed of the change, in order of first execution.
type Path struct {
	Lines []change.Line
	// Spots holds indexes of the change's spots.
	Spots []int
	// Comparisons holds what the watched spot compared, in order.
	Comparisons []Comparison
	// Visits counts the times that it was read, which may be fewer than it ran.
	Visits int
	Ending Ending
	// Sequence, if set, is what ran the lines and spots: an earlier input, and then this one.
	Sequence []byte
}

// Unwatched is the index of no spot.
const Unwatched = -1

// Watch asks for the operands of a spot, the first so many times that an input comes to it.
type Watch struct {
	Spot, Visits int
}

// Between two of these marks is an input of its own. lilygate-driver.c knows it too.
var sequenceMark = []byte("\n--lilygate: and then--\n")

// Sequence returns an input that gives a harness several in turn, in one process.
func Sequence(inputs ...[]byte) []byte {
	return bytes.Join(inputs, sequenceMark)
}

// IsSequence reports whether an input is several.
func IsSequence(input []byte) bool {
	return bytes.Contains(input, sequenceMark)
}
