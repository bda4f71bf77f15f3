package tarball

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// tunnel answers CONNECT, and returns when either side has hung up.
func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request, dialer *net.Dialer, parent *url.URL, address string) error {
	far, fromFar, err := p.open(r.Context(), dialer, parent, address)
	if err != nil {
		return err
	}
	defer far.Close()
	near, fromNear, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer near.Close()
	defer context.AfterFunc(p.ctx, func() { near.Close() })()

	// From here on a failure can only be told by hanging up.
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	var group sync.WaitGroup
	group.Go(func() {
		_, _ = io.Copy(far, fromNear)
		far.Close()
	})
	_, _ = io.Copy(near, fromFar)
	near.Close()
	group.Wait()
	return nil
}

// open connects to address, through parent if there is one. The reader stands
// for the connection's, since it may have read ahead.
func (p *proxy) open(ctx context.Context, dialer *net.Dialer, parent *url.URL, address string) (net.Conn, io.Reader, error) {
	if parent == nil {
		conn, err := p.dial(ctx, dialer, address)
		return conn, conn, err
	}
	if defaultPorts[parent.Scheme] == "" {
		return nil, nil, fmt.Errorf("the host's proxy is of the kind %.20q; set https_proxy to an http or https URL", parent.Scheme)
	}
	conn, err := p.dial(ctx, dialer, hostPort(parent))
	if err != nil {
		return nil, nil, err
	}
	if parent.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: parent.Hostname()})
	}
	rest, err := connect(conn, parent.User, address)
	if err != nil {
		conn.Close()
		return nil, nil, fmt.Errorf("the host's proxy: %w; check https_proxy", err)
	}
	return conn, rest, nil
}

func connect(conn net.Conn, user *url.Userinfo, address string) (io.Reader, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := conn.SetDeadline(time.Now().Add(answerTimeout)); err != nil {
		return nil, err
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	head := bufio.NewReader(io.LimitReader(conn, maxHeaderSize))
	response, err := http.ReadResponse(head, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return io.MultiReader(io.LimitReader(head, int64(head.Buffered())), conn), conn.SetDeadline(time.Time{})
}
