package ptrace

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPatienceCountsProcessorTime(t *testing.T) {
	for name, c := range map[string]struct {
		isIdle bool
		used   time.Duration
		ticks  int
	}{
		"waiting":                  {true, 0, 10},
		"a processor of its own":   {false, patienceTick, 20},
		"eight processors":         {false, 8 * patienceTick, 20},
		"a fifth of one":           {false, patienceTick / 5, 100},
		"a process that's stopped": {false, 0, 400},
	} {
		p, ticks := &Patience{Idle: 10 * patienceTick, Busy: 20 * patienceTick}, 0
		for ; p.Spent() < 1; ticks++ {
			p.count(c.isIdle, c.used)
		}
		assert.Equal(t, c.ticks, ticks, name)
	}
	assert.Positive(t, processorTime())
}
