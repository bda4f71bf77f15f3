package sandbox

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/sys/unix"
)

const (
	maxConnections = 16
	maxHeaderBytes = 16 << 10
	headerTimeout  = time.Minute
)

// serve answers HTTP on a listener that the sandbox opened in its own network
// namespace. That one socket is all that crosses between the two networks.
func (p *process) serve(handler http.Handler, lifeline *net.UnixConn) error {
	listener, err := receiveListener(lifeline)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(netutil.LimitListener(listener, maxConnections)) }) // It ends when closed.
	p.cleanUp = append(p.cleanUp, func() error {
		err := server.Close()
		serving.Wait()
		return err
	})
	return nil
}

func receiveListener(lifeline *net.UnixConn) (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := lifeline.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, errors.Join(io.EOF, err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

// sendListener is the inside of [process.serve].
func sendListener() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := errors.Join(
		unix.Bind(fd, &unix.SockaddrInet4{Port: serverPort, Addr: [4]byte{127, 0, 0, 1}}),
		unix.Listen(fd, maxConnections),
	); err != nil {
		return fmt.Errorf("listen on the sandbox's loopback: %w", err)
	}
	return unix.Sendmsg(lifelineFD, []byte{0}, unix.UnixRights(fd), nil, 0)
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}
