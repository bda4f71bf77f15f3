package auth_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/service/auth"
	"lilygate/internal/state/config"
)

// providerAt returns the settings for a provider that a handler plays.
func providerAt(tb testing.TB, handler http.HandlerFunc) *config.OIDC {
	tb.Helper()
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	settings := config.OIDC{Issuer: server.URL, ClientSecretFile: filepath.Join(tb.TempDir(), "secret")}
	require.NoError(tb, os.WriteFile(settings.ClientSecretFile, []byte("a secret for this test alone"), 0o600))
	return &settings
}

func TestASignInThatHangsHoldsUpNoOther(t *testing.T) {
	var requests atomic.Int32
	hanging := make(chan struct{})
	settings := providerAt(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > 1 {
			http.Error(w, "starting up", http.StatusServiceUnavailable)
			return
		}
		close(hanging)
		<-r.Context().Done()
	})
	var provider auth.Provider
	var first sync.WaitGroup
	ctx, giveUp := context.WithCancel(t.Context())
	first.Go(func() {
		_, err := provider.Begin(ctx, settings, "", auth.NewAttempt())
		assert.ErrorIs(t, err, context.Canceled, "it still waited when the second had its answer")
	})
	<-hanging
	_, err := provider.Begin(t.Context(), settings, "", auth.NewAttempt())
	giveUp()
	first.Wait()
	assert.ErrorContains(t, err, "starting up")
}
