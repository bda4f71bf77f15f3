package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/coreos/go-systemd/v22/activation"

	"lilygate/internal/service/control"
	"lilygate/internal/service/watch"
	"lilygate/internal/service/web"
	"lilygate/internal/state/config"
)

// binder returns servers with their listeners. With an error, it returns those that it got.
type binder func(context.Context, *watch.Setup) (map[*http.Server]net.Listener, error)

func (d *Daemon) listen(ctx context.Context, bind binder) (stop func() error, err error) {
	servers, err := bind(ctx, d.setup.Load())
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

// bindControl binds the control socket, which systemd may have opened.
func (d *Daemon) bindControl(ctx context.Context, setup *watch.Setup) (map[*http.Server]net.Listener, error) {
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
	return map[*http.Server]net.Listener{control.NewServer(d, func() config.Control { return d.setup.Load().Control }): listener}, nil
}

// bindAll adds the metrics and the review pages.
func (d *Daemon) bindAll(ctx context.Context, setup *watch.Setup) (map[*http.Server]net.Listener, error) {
	servers, err := d.bindControl(ctx, setup)
	if err != nil {
		return nil, err
	}
	var listener net.Listener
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
