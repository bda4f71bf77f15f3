package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"

	"lilygate/internal/policy/gate"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/show/overview"
)

// Client reaches the daemon whose socket is at this path.
type Client string

// Status asks what the daemon is doing.
func (c Client) Status(ctx context.Context) (overview.Status, error) {
	return call[overview.Status](ctx, c, "status", struct{}{})
}

// Queue lists the first pending jobs.
func (c Client) Queue(ctx context.Context, limit int) ([]overview.Job, error) {
	return call[[]overview.Job](ctx, c, "queue", limit)
}

// Enqueue asks for an upload to be vetted.
func (c Client) Enqueue(ctx context.Context, upload Upload) ([]overview.Job, error) {
	return call[[]overview.Job](ctx, c, "enqueue", upload)
}

// Cancel takes jobs out of the queue.
func (c Client) Cancel(ctx context.Context, which Selection) ([]overview.Job, error) {
	return call[[]overview.Job](ctx, c, "cancel", which)
}

// Retry makes jobs due again.
func (c Client) Retry(ctx context.Context, which Selection) ([]overview.Job, error) {
	return call[[]overview.Job](ctx, c, "retry", which)
}

// Pause stops jobs from starting, or with false lets them.
func (c Client) Pause(ctx context.Context, paused bool) (overview.Status, error) {
	return call[overview.Status](ctx, c, "pause", paused)
}

// Decide records a decision.
func (c Client) Decide(ctx context.Context, request review.Request) (gate.Receipt, error) {
	return call[gate.Receipt](ctx, c, "decide", request)
}

// Gate asks whether a version may pass.
func (c Client) Gate(ctx context.Context, upload Upload) ([]gate.Ruling, error) {
	return call[[]gate.Ruling](ctx, c, "gate", upload)
}

// Poll has every watch on an archive polled, and returns when the gate's files are current.
func (c Client) Poll(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, "poll", struct{}{})
	return err
}

// Grant asks for a link or a token.
func (c Client) Grant(ctx context.Context, order auth.Order) (auth.Grant, error) {
	return call[auth.Grant](ctx, c, "grant", order)
}

// Credentials lists the tokens, sessions and links that are good.
func (c Client) Credentials(ctx context.Context) ([]review.Credential, error) {
	return call[[]review.Credential](ctx, c, "credentials", struct{}{})
}

// Revoke ends those with a name.
func (c Client) Revoke(ctx context.Context, name string) (int, error) {
	return call[int](ctx, c, "revoke", name)
}

// ErrNoDaemon means that a command reached nobody, and so did nothing.
var ErrNoDaemon = errors.New("no daemon answers")

func dial(ctx context.Context, path string) (net.Conn, error) {
	return viaDirectory(path, func(short string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", short) })
}

func call[Response any](ctx context.Context, c Client, name string, request any) (response Response, err error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout+readTimeout)
	defer cancel()
	conn, err := dial(ctx, string(c))
	if errors.Is(err, fs.ErrPermission) {
		return response, fmt.Errorf("%s is not accessible to you; use sudo", c)
	} else if err != nil {
		return response, fmt.Errorf("%w on %s; start it, or name its configuration with --config", ErrNoDaemon, c)
	}
	defer conn.Close()
	body, err := json.Marshal(request)
	if err != nil {
		return response, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://lilygate/"+name, bytes.NewReader(body))
	if err != nil {
		return response, err
	}
	post.Header.Set(sudoHeader, os.Getenv(sudoVariable))
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	reply, err := transport.RoundTrip(post)
	if err != nil {
		return response, fmt.Errorf("the daemon did not answer: %w", err)
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusOK {
		err = json.NewDecoder(reply.Body).Decode(&response)
		return response, err
	}
	text, _ := io.ReadAll(io.LimitReader(reply.Body, maxRequest))
	if reason := strings.TrimSpace(string(text)); reply.StatusCode != http.StatusBadRequest {
		return response, errors.New(reason)
	}
	return response, Refuse("%s", bytes.TrimSpace(text))
}
