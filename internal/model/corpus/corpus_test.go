package corpus_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/model/corpus"
)

func of(inputs ...string) corpus.Corpus {
	var raw [][]byte
	for _, input := range inputs {
		raw = append(raw, []byte(input))
	}
	return corpus.Corpus{}.With(raw)
}

func TestSuffices(t *testing.T) {
	c := of("a")
	c.Harness, c.Fuzzed = "h", time.Minute
	assert.True(t, c.Suffices("h", time.Minute))
	assert.False(t, c.Suffices("h", time.Hour))
	assert.False(t, c.Suffices("other", time.Minute))
}

func TestWithAddsEachInputOnce(t *testing.T) {
	assert.Equal(t, of("a", "b", "c"), of("a", "b").With(of("b", "c").Inputs()))
	assert.Len(t, of("a", "", "a").Entries, 1)
}
