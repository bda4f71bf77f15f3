package control

import (
	"context"
	"net"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/show/overview"
	"lilygate/internal/state/config"
)

// slowService takes as many seconds to list the queue as the jobs that it is asked for.
type slowService struct{ Service }

func (slowService) Queue(ctx context.Context, _ Caller, seconds int) ([]overview.Job, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(time.Duration(seconds) * time.Second):
		return nil, nil
	}
}

func TestASlowCommandIsGivenUp(t *testing.T) {
	path := filepath.Join(t.TempDir(), "control.sock")
	listener, err := Listen(t.Context(), path)
	require.NoError(t, err)
	defer listener.Close()
	socket, err := dial(t.Context(), path)
	require.NoError(t, err)
	defer socket.Close()

	for _, c := range []struct{ body, want string }{{"6", "within 10 seconds"}, {"599", "200 OK"}, {"601", "the limit of 10 minutes"}} {
		synctest.Test(t, func(t *testing.T) {
			server := NewServer(slowService{}, func() config.Control { return config.Control{} })
			// Only a real socket can say who is calling.
			server.ConnContext = func(ctx context.Context, _ net.Conn) context.Context { return withConn(ctx, socket) }
			assert.Contains(t, fixture.Exchange(t, server, "POST /queue HTTP/1.1\r\nHost: lilygate\r\nContent-Length: 3\r\n\r\n"+c.body), c.want)
		})
	}
}
