package auth_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/service/auth"
)

func BenchmarkLimitSlowProvider(b *testing.B) {
	settings := providerAt(b, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(21 * time.Second):
		case <-r.Context().Done():
		}
	})
	for b.Loop() {
		_, err := new(auth.Provider).Begin(b.Context(), settings, "", auth.NewAttempt())
		assert.ErrorIs(b, err, context.DeadlineExceeded)
	}
}
