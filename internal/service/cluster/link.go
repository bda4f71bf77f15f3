package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"lilygate/internal/state/config"
)

// ErrSetup marks a failure that only a change of configuration mends.
var ErrSetup = errors.New("check [cluster]")

// link is a connection to the broker, which comes back by itself.
type link struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	version string
}

// dial returns at once, whether or not the broker is there. It calls failed for each try that fails.
func dial(c config.Cluster, user, version string, failed func(error), options ...nats.Option) (*link, error) {
	password, err := config.ReadSecret(c.PasswordFile)
	if err != nil {
		return nil, fmt.Errorf("%w; %w", err, ErrSetup)
	}
	explain := func(conn *nats.Conn, err error) {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		switch {
		case errors.Is(err, nats.ErrAuthorization):
			failed(fmt.Errorf("the broker refuses the credential of %s; %w name and password_file against the broker's users", user, ErrSetup))
		// Once a broker has been trusted, it is the broker's certificate that needs mending.
		case (untrusted || errors.Is(err, nats.ErrSecureConnWanted)) && conn.Stats().InMsgs == 0:
			failed(fmt.Errorf("the broker cannot be trusted: %w; %w nats_url and ca_file", err, ErrSetup))
		case err != nil:
			failed(fmt.Errorf("the broker: %w", err))
		}
	}
	options = append(options,
		nats.Name(user), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(pause), nats.IgnoreAuthErrorAbort(),
		// Only the configured addresses have been held to the rule on TLS.
		nats.IgnoreDiscoveredServers(),
		// All that matters is sent again, and would be stale by then.
		nats.ReconnectBufSize(-1),
		nats.PingInterval(patience), nats.NoCallbacksAfterClientClose(),
		nats.ReconnectErrHandler(explain), nats.DisconnectErrHandler(explain),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, nats.ErrAuthorization) {
				explain(conn, err)
			}
		}),
	)
	if password != "" {
		options = append(options, nats.UserInfo(user, password))
	}
	if c.CAFile != "" {
		options = append(options, nats.RootCAs(c.CAFile))
	}
	l := &link{version: version}
	if l.conn, err = nats.Connect(c.NATSURL, options...); err != nil {
		return nil, fmt.Errorf("%w; %w", err, ErrSetup)
	}
	l.js, err = jetstream.New(l.conn, jetstream.WithDefaultTimeout(patience))
	return l, err
}

var errOutOfReach = errors.New("it is out of reach; see that nats-server runs, with JetStream, at [cluster] nats_url")

func (l *link) message(subject string, content any) *nats.Msg {
	m := nats.NewMsg(subject)
	m.Header.Set(protocolHeader, Protocol)
	m.Header.Set(versionHeader, l.version)
	m.Data, _ = json.Marshal(content) // Messages are plain values.
	return m
}

// sleep reports whether ctx lasted.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}
