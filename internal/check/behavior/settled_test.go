package behavior

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/model/change"
	"lilygate/internal/model/ledger"
)

func TestAChangedTableOrMacroIsNotCoveredByRunningLines(t *testing.T) {
	line := change.Line{File: "a.c", Number: 7}
	comment := []ledger.Lines{{File: "a.c", First: 5, Last: 8, Mark: ledger.Mark{Status: ledger.Inert}}}
	for text, want := range map[string]bool{
		"#define LIMIT other": true, "# if OTHER": true, "\t0x41, 0x42,": true, `{"name", handler},`: true,
		`#include "utf8.h"`: false, "\tuint32_t sum;": false, "}": false, "": false,
	} {
		texts := map[change.Line]string{line: text}
		assert.Equal(t, want, changesValues(texts, nil, nil), text)
		assert.False(t, changesValues(texts, []change.Line{line}, nil), "it is executable: %s", text)
		assert.False(t, changesValues(texts, nil, comment), "it is inert: %s", text)
	}
}

func TestFuzzingGoesOnForAsLongAgainAsSettlingTook(t *testing.T) {
	const share = 100
	for lastUnsettled, want := range map[time.Duration]time.Duration{0: 20, 9: 20, 30: 60, 50: share, 99: share} {
		s, elapsed := settling{share: share}, time.Duration(0)
		for elapsed < share && !s.isOver(elapsed, elapsed > lastUnsettled) {
			elapsed++
		}
		assert.Equal(t, want, elapsed)
	}
}
