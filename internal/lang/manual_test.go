package lang

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestQuoteWantsAWholeWordAndNoPatch(t *testing.T) {
	for text, isQuoted := range map[string]bool{
		"Use --run.": true, `\fBrun\fR it`: true, "run": true, `.B dry\-go`: true, `.B dry\^\-\&go`: true,
		"a rerun": false, "running": false, "@@ -1,2 +1,3 @@\n+ run\n": false,
	} {
		assert.Equal(t, isQuoted, Quote("README", []byte(text), "run", "dry-go") != "", text)
	}
	assert.Equal(t, `README: "Use --run."`, Quote("README", []byte("First.\n  Use --run.\nLast.\n"), "run"))
}
