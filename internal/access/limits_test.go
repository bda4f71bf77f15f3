package access_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/access"
	"lilygate/internal/config"
)

func BenchmarkLimitSlowProvider(b *testing.B) {
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(21 * time.Second):
		case <-r.Context().Done():
		}
	}))
	defer slow.Close()
	settings := config.OIDC{Issuer: slow.URL, ClientSecretFile: filepath.Join(b.TempDir(), "secret")}
	require.NoError(b, os.WriteFile(settings.ClientSecretFile, []byte("a secret for this benchmark alone"), 0o600))
	for b.Loop() {
		_, err := new(access.Provider).Begin(b.Context(), &settings, "", access.NewAttempt())
		assert.ErrorIs(b, err, context.DeadlineExceeded)
	}
}
