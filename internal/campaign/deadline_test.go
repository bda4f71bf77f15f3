package campaign

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"lilygate/internal/check"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStepsShareOneDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, d, cancel := withDeadline(t.Context(), time.Hour)
		defer cancel()
		older, newer := d.step(), d.step()
		time.Sleep(40 * time.Minute)
		older()
		newer()
		time.Sleep(8 * time.Hour)
		require.NoError(t, ctx.Err(), "two steps side by side count once, and fuzzing not at all")

		began := time.Now()
		defer d.step()()
		<-ctx.Done()
		assert.Equal(t, 20*time.Minute, time.Since(began))
		assert.True(t, check.IsPastLimit(context.Cause(ctx)))
	})
}
