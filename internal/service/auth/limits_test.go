package auth_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"lilygate/internal/service/auth"
)

// sluggish is a network on which an answer takes 21 seconds.
type sluggish struct{}

func (sluggish) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-time.After(21 * time.Second):
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

func TestASlowProviderIsNotWaitedFor(t *testing.T) {
	settings, usual := providerAt(t, nil), http.DefaultTransport
	http.DefaultTransport = sluggish{}
	defer func() { http.DefaultTransport = usual }()
	synctest.Test(t, func(t *testing.T) {
		_, err := new(auth.Provider).Begin(t.Context(), settings, "", auth.NewAttempt())
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
