package archive

import (
	"net/http"
	"net/http/httptest"
	"time"
)

// Hurry takes the waiting out of retries.
func (c *Client) Hurry() {
	c.firstPause = time.Microsecond
}

// SetStallTimeout sets how long a mirror may be silent.
func (c *Client) SetStallTimeout(d time.Duration) {
	c.stall = d
}

// SetBudget sets how many more bytes the depot may download.
func (d *Depot) SetBudget(bytes int64) {
	d.budget.Store(bytes)
}

// Trust has the client accept a test server's certificate.
func (c *Client) Trust(server *httptest.Server) {
	c.transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
}
