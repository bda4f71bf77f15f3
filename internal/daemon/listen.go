package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/coreos/go-systemd/v22/activation"

	"lilygate/internal/config"
	"lilygate/internal/control"
	"lilygate/internal/web"
)

// listen serves the control socket, which systemd may have opened, the metrics and the review pages.
func (d *Daemon) listen(ctx context.Context) (stop func() error, err error) {
	servers, err := d.bind(ctx, d.setup.Load())
	if err != nil {
		for _, listener := range servers {
			err = errors.Join(err, listener.Close())
		}
		return nil, err
	}
	var serving sync.WaitGroup
	for server, listener := range servers {
		serving.Go(func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				d.Complain("serve "+listener.Addr().String(), err)
			}
		})
	}
	return func() (err error) {
		for server := range servers {
			err = errors.Join(err, server.Close())
		}
		serving.Wait()
		return err
	}, nil
}

// bind returns each server with its listener. With an error, it returns those that it got.
func (d *Daemon) bind(ctx context.Context, setup *Setup) (map[*http.Server]net.Listener, error) {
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
	servers := map[*http.Server]net.Listener{control.NewServer(d, func() config.Control { return d.setup.Load().Control }): listener}
	if setup.MetricsListen != "" {
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", setup.MetricsListen); err != nil {
			return servers, fmt.Errorf("[metrics] listen: %w; choose another address", err)
		}
		servers[d.metrics.server()] = listener
	}
	if setup.Review.Listen != "" {
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", setup.Review.Listen); err != nil {
			return servers, fmt.Errorf("[review] listen: %w; choose another address", err)
		}
		servers[web.NewServer(d)], d.reviewAddress = listener, listener.Addr().String()
	}
	return servers, nil
}
