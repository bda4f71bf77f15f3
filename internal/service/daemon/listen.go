package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"

	"golang.org/x/net/netutil"

	"github.com/coreos/go-systemd/v22/activation"

	"lilygate/internal/service/control"
	"lilygate/internal/service/watch"
	"lilygate/internal/service/web"
	"lilygate/internal/state/config"
)

// maxConnections is how many each TCP port has open at once. More wait, and so take no descriptor from a campaign.
const maxConnections = 2048

// binder returns servers with their listeners. With an error, it returns those that it got.
type binder func(context.Context, *watch.Setup) (map[*http.Server]net.Listener, error)

// commands implements [control.Service].
type commands struct {
	*reporter
	*queueCommands
	*enqueueCommand
	*gatekeeper
	*site
}

// pages implements [web.Daemon].
type pages struct {
	*instance
	*reporter
	*gatekeeper
	*site
}

// servers listens for commands, for scrapes of the metrics, and for reviewers.
type servers struct {
	*instance
	commands commands
	pages    pages
}

func (s *servers) listen(ctx context.Context, bind binder) (stop func() error, err error) {
	bound, err := bind(ctx, s.setup())
	if err != nil {
		for _, listener := range bound {
			err = errors.Join(err, listener.Close())
		}
		return nil, err
	}
	var serving sync.WaitGroup
	for server, listener := range bound {
		serving.Go(func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				s.Complain("serve "+listener.Addr().String(), err)
			}
		})
	}
	return func() (err error) {
		for server := range bound {
			err = errors.Join(err, server.Close())
		}
		serving.Wait()
		return err
	}, nil
}

// bindControl binds the control socket, which systemd may have opened.
func (s *servers) bindControl(ctx context.Context, setup *watch.Setup) (map[*http.Server]net.Listener, error) {
	passed, err := activation.Listeners()
	if err != nil {
		return nil, err
	}
	var listener net.Listener
	if len(passed) > 0 && passed[0] != nil {
		listener = passed[0]
	} else if listener, err = control.Listen(ctx, setup.Control.Socket); err != nil {
		return nil, err
	}
	server := control.NewServer(s.commands, func() config.Control { return s.setup().Control })
	return map[*http.Server]net.Listener{server: listener}, nil
}

// bindAll adds the metrics and the review pages.
func (s *servers) bindAll(ctx context.Context, setup *watch.Setup) (map[*http.Server]net.Listener, error) {
	bound, err := s.bindControl(ctx, setup)
	if err != nil {
		return nil, err
	}
	var listener net.Listener
	if setup.MetricsListen != "" {
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", setup.MetricsListen); err != nil {
			return bound, fmt.Errorf("[metrics] listen: %w; choose another address", err)
		}
		bound[s.metrics.server()] = netutil.LimitListener(listener, maxConnections)
	}
	if setup.Review.Listen != "" {
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", setup.Review.Listen); err != nil {
			return bound, fmt.Errorf("[review] listen: %w; choose another address", err)
		}
		bound[web.NewServer(s.pages)] = netutil.LimitListener(listener, maxConnections)
		s.pages.address = listener.Addr().String()
	}
	return bound, nil
}
