package notify

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/config"
	"lilygate/internal/state/store"
)

// courierOf has so many notices to deliver.
func courierOf(tb testing.TB, count int) *Courier {
	tb.Helper()
	s, err := store.Open(filepath.Join(tb.TempDir(), "lilygate.db"))
	require.NoError(tb, err)
	var waiting []review.Candidate
	for i := range count {
		waiting = append(waiting, fixture.Candidate("slow"+strconv.Itoa(i), 2))
	}
	require.NoError(tb, s.Nominate(waiting, nil, time.Now()))
	var alarms []store.Alarm
	for _, c := range waiting {
		alarms = append(alarms, store.Alarm{Candidate: c, Notice: review.TellOverdue(c, time.Now())})
	}
	_, err = s.Alert(alarms)
	require.NoError(tb, err)
	return &Courier{Store: s, Sent: func(string, review.Notice) {}}
}

func TestTheRestOfACrowdFollowsInTheNextMessage(t *testing.T) {
	c := courierOf(t, 1001)
	letters, err := c.Store.Outbox()
	require.NoError(t, err)
	var sizes []int
	_, err = c.serve(t.Context(), channel{"test", 10, func(_ context.Context, m message) error {
		sizes = append(sizes, len(m.notices))
		return nil
	}}, message{}, letters, time.Now())
	require.NoError(t, err)
	assert.Equal(t, []int{1000, 1}, sizes)
}

// dawdler listens on loopback, and says each of its lines after 40 seconds.
func dawdler(tb testing.TB, lines ...string) string {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	tb.Cleanup(func() { listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for _, line := range lines {
			select {
			case <-tb.Context().Done():
			case <-time.After(40 * time.Second):
				_, _ = io.WriteString(conn, line+"\r\n")
			}
		}
		_, _ = io.Copy(io.Discard, conn)
	}()
	return listener.Addr().String()
}

// Each of the three would take its message after 80 seconds.
func BenchmarkLimitSending(b *testing.B) {
	program := filepath.Join(b.TempDir(), "sendmail")
	require.NoError(b, os.WriteFile(program, []byte("#!/bin/sh\nexec sleep 80\n"), 0o700))
	for b.Loop() {
		team, smtp := []string{"team@example.org"}, dawdler(b, "220 a", "250 a\r\n250 a\r\n250 a\r\n354 a\r\n250 a\r\n221 a")
		var sending sync.WaitGroup
		for _, settings := range []*config.Config{
			{Mail: &config.Mail{To: team, From: team[0], MaxPerHour: 1, Sendmail: program}},
			{Mail: &config.Mail{To: team, From: team[0], MaxPerHour: 1, SMTP: smtp}},
			{Webhook: &config.Webhook{MaxPerHour: 1, URL: "http://" + dawdler(b, "HTTP/1.0 200 OK", "")}},
		} {
			c := courierOf(b, 1)
			sending.Go(func() {
				round, err := c.Deliver(b.Context(), settings, "", time.Now())
				assert.ErrorContains(b, err, "limit of 1m0s")
				assert.Equal(b, 1, round.Left)
			})
		}
		sending.Wait()
	}
}
