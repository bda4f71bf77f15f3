package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/model/ledger"
)

func TestABarIsFullAndHidesNoStatus(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c ledger.Counts
		for _, status := range ledger.Statuses() {
			*c.Of(status) = rapid.IntRange(0, 1_000_000).Draw(t, string(status))
		}
		end := 0
		for _, s := range c.Bar(40, 1) {
			require.Equal(t, *c.Of(s.Status) > 0, s.Width > 0)
			if s.Width > 0 {
				require.Equal(t, end, s.Start)
				require.InDelta(t, 40*float64(s.Count)/float64(c.Total()), s.Width, 7)
			}
			end += s.Width
		}
		require.Equal(t, 40*min(1, c.Total()), end)
	})
}
