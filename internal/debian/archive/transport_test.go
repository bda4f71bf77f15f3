package archive

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The mirror is in memory, since the test's clock stands still while a socket is awaited.
func TestLimitsOfATransfer(t *testing.T) {
	client, err := NewClient(t.Context(), nil)
	require.NoError(t, err)
	for _, c := range []struct {
		pause        time.Duration
		pieces, size int
		want         string
	}{
		{59 * time.Second, 1, 1, ""},
		{61 * time.Second, 1, 1, "stalled for 1m0s"},
		{time.Second, 299, 1, ""},
		{time.Second, 301, 1, "less than 8 KiB a second"},
		{50 * time.Second, 60, 50 * 8 << 10, ""},
		{50 * time.Second, 60, 50 * 7 << 10, "less than 8 KiB a second"},
	} {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			client.transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil }}
			go func() {
				defer far.Close()
				_, _ = far.Read(make([]byte, maxHeaderSize))
				_, _ = io.WriteString(far, "HTTP/1.0 200 OK\r\n\r\n")
				for range c.pieces {
					time.Sleep(c.pause)
					_, _ = io.WriteString(far, strings.Repeat("a", c.size))
				}
			}()
			defer time.Sleep(time.Hour) // The mirror must end first.
			body, err := client.request(t.Context(), &url.URL{Scheme: "http", Host: "localhost"}, false)
			require.NoError(t, err)
			defer body.Close()
			if _, err = io.Copy(io.Discard, body); c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}
