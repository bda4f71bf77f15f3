package access_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/access"
)

func BenchmarkLimitSlowProvider(b *testing.B) {
	settings := providerAt(b, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(21 * time.Second):
		case <-r.Context().Done():
		}
	})
	for b.Loop() {
		_, err := new(access.Provider).Begin(b.Context(), settings, "", access.NewAttempt())
		assert.ErrorIs(b, err, context.DeadlineExceeded)
	}
}
