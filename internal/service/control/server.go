package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/semaphore"

	"lilygate/internal/policy/review"
	"lilygate/internal/state/config"
)

const (
	maxRequest  = 64 << 10
	readTimeout = 10 * time.Second
	// commandTimeout leaves room to read two suites from a slow mirror.
	commandTimeout = 10 * time.Minute
)

// Listen opens the socket at path, in place of one that a dead daemon left. Any
// user who can reach it may connect, since the daemon checks each caller.
func Listen(ctx context.Context, path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if conn, err := dial(ctx, path); err == nil {
			return nil, errors.Join(fmt.Errorf("something already listens on %s; stop it, or set another [control] socket", path), conn.Close())
		}
		_ = os.Remove(path) // If it stays, Listen says so.
	}
	listener, err := viaDirectory(path, func(short string) (net.Listener, error) { return new(net.ListenConfig).Listen(ctx, "unix", short) })
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w; set another [control] socket", path, err)
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false) // Its short name has gone.
	return listener, os.Chmod(path, 0o666)
}

// viaDirectory gets round the limit of 108 bytes on a socket's path.
func viaDirectory[T any](path string, use func(short string) (T, error)) (T, error) {
	const maxPath = 107
	if len(path) <= maxPath {
		return use(path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		var none T
		return none, err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)))
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// NewServer returns a server for the socket. rules is asked at each command, so
// that a reload takes effect.
func NewServer(service Service, rules func() config.Control) *http.Server {
	mux, door := http.NewServeMux(), newDoor(rules)
	mux.Handle("POST /status", command(Operator, door, service.Status))
	mux.Handle("POST /queue", command(Operator, door, service.Queue))
	mux.Handle("POST /enqueue", command(Submitter, door, service.Enqueue))
	mux.Handle("POST /cancel", command(Operator, door, service.Cancel))
	mux.Handle("POST /retry", command(Operator, door, service.Retry))
	mux.Handle("POST /pause", command(Operator, door, service.Pause))
	mux.Handle("POST /decide", command(Operator, door, service.Decide))
	mux.Handle("POST /gate", command(Submitter, door, service.Gate))
	mux.Handle("POST /poll", command(Submitter, door, service.Poll))
	mux.Handle("POST /grant", command(Operator, door, service.Grant))
	mux.Handle("POST /credentials", command(Operator, door, service.Credentials))
	mux.Handle("POST /revoke", command(Operator, door, service.Revoke))
	server := &http.Server{
		Handler: mux, ReadTimeout: readTimeout, MaxHeaderBytes: maxRequest,
		ConnContext: withConn,
	}
	server.SetKeepAlivesEnabled(false)
	return server
}

// maxIdentified is how many callers are looked up at once. Anyone may connect, and each lookup starts programs.
const maxIdentified = 4

// door tells who a caller is.
type door struct {
	rules func() config.Control
	turns *semaphore.Weighted
}

func newDoor(rules func() config.Control) *door {
	return &door{rules: rules, turns: semaphore.NewWeighted(maxIdentified)}
}

func (d *door) identify(ctx context.Context, r *http.Request) (Caller, error) {
	if err := d.turns.Acquire(ctx, 1); err != nil {
		return Caller{}, err
	}
	defer d.turns.Release(1)
	peer, err := credentialsOf(ctx.Value(connKey{}).(net.Conn))
	if err != nil {
		return Caller{}, err
	}
	return peer.caller(ctx, d.rules(), r.Header.Get(sudoHeader)), nil
}

func command[Request, Response any](needed Role, d *door, do func(context.Context, Caller, Request) (Response, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), commandTimeout)
		defer cancel()
		caller, err := d.identify(ctx, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		if caller.Role < needed {
			http.Error(w, caller.Name+" may not do that; use sudo, or join a group that [control] names", http.StatusForbidden)
			return
		}
		var request Request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(&request); err != nil {
			http.Error(w, fmt.Sprintf("the command is unreadable (%v); send JSON of at most %d KiB, within %.0f seconds",
				err, maxRequest>>10, readTimeout.Seconds()), http.StatusBadRequest)
			return
		}
		response, err := do(ctx, caller, request)
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("the command took more than the limit of %.0f minutes (%w); try again later", commandTimeout.Minutes(), err)
		}
		if _, refused := errors.AsType[*review.RefusedError](err); refused {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		} else {
			_ = json.NewEncoder(w).Encode(response) // The caller has gone.
		}
	}
}
