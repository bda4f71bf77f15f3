package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Descriptors that the first process inherits.
const (
	// wireFD carries the plan, then the agent's messages.
	wireFD = 3 + iota
	// lifelineFD carries the start-up handshake. When the host's end closes,
	// however the host came to close it, the sandbox ends.
	lifelineFD
	// executableFD is lilygate itself, whatever has become of its path.
	executableFD
)

// killDelay is how long a sandbox has to notice that its lifeline was cut.
const killDelay = 30 * time.Second

var errClosed = errors.New("the sandbox was closed")

// process is the host's hold on a running sandbox.
type process struct {
	wire *wire
	// ctx ends, with the cause, when the sandbox must.
	ctx   context.Context
	stop  context.CancelCauseFunc
	meter *meter
	wait  func() error
	// oomKilled is set by wait.
	oomKilled bool
	// cleanUp runs once the sandbox is gone.
	cleanUp []func() error
}

func (h *Host) start(ctx context.Context, agent string, spec Spec) (*process, error) {
	scratch, err := h.NewLayer()
	if err != nil {
		return nil, err
	}
	if err := writeFiles(scratch, spec.Files); err != nil {
		return nil, errors.Join(err, h.Discard(scratch))
	}
	p, err := h.spawn(ctx, h.plan(agent, spec, scratch), spec)
	if err != nil {
		return nil, errors.Join(err, h.Discard(scratch))
	}
	p.cleanUp = append(p.cleanUp, func() error { return h.Discard(scratch) })
	return p, nil
}

// spawn starts the first process in its namespaces, and hands it the plan.
func (h *Host) spawn(ctx context.Context, plan plan, spec Spec) (*process, error) {
	ends, err := newEnds()
	if err != nil {
		return nil, err
	}
	group, err := newCgroup(plan.Limits)
	if err != nil {
		return nil, errors.Join(err, ends.closeChild(), ends.closeHost())
	}
	p := &process{wire: newWire(ends.wire), cleanUp: []func() error{ends.closeHost}}
	p.ctx, p.stop = context.WithCancelCause(ctx)
	p.meter = newMeter(plan.Limits, p.stop)
	deadline := time.AfterFunc(plan.Limits.Time, func() { p.stop(breach("ran for more than %s", plan.Limits.Time)) })

	cmd := exec.CommandContext(p.ctx, "unshare",
		"--user", "--mount", "--pid", "--ipc", "--uts", "--cgroup", "--net",
		"--keep-caps", "--fork", "--kill-child", fmt.Sprintf("/proc/self/fd/%d", executableFD))
	cmd.Dir = h.dir
	cmd.Env = []string{roleVariable + "=" + roleInit}
	cmd.ExtraFiles = ends.child
	cmd.Stderr = p.meter.to(spec.Log)
	if cmd.Stdout = cmd.Stderr; spec.Stdout != nil {
		cmd.Stdout = p.meter.to(spec.Stdout)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	group.hold(cmd.SysProcAttr)
	// Killing unshare would return before the namespace is empty.
	cmd.Cancel, cmd.WaitDelay = ends.lifeline.CloseWrite, killDelay
	p.wait = sync.OnceValue(func() error {
		err := cmd.Wait()
		deadline.Stop()
		p.meter.quiet.Stop()
		p.oomKilled = group.oomKilled()
		return errors.Join(err, group.remove())
	})

	if err := errors.Join(cmd.Start(), ends.closeChild()); err != nil {
		return nil, errors.Join(cmp.Or(context.Cause(p.ctx), fmt.Errorf("start unshare, from util-linux: %w", err)), p.close())
	}
	if err := p.greet(h.ids, cmd.Process.Pid, ends.lifeline, plan); err != nil {
		return nil, errors.Join(err, p.close())
	}
	if spec.Server != nil {
		if err := p.serve(spec.Server, ends.lifeline); err != nil {
			return nil, errors.Join(p.explain(err), p.close())
		}
	}
	return p, nil
}

// greet waits until the namespaces exist, maps the ids, and sends the plan.
func (p *process) greet(ids IDs, pid int, lifeline io.Reader, plan plan) error {
	if _, err := lifeline.Read(make([]byte, 1)); err != nil {
		return p.explain(err)
	}
	if err := ids.mapInto(p.ctx, pid); err != nil {
		return cmp.Or(context.Cause(p.ctx), err)
	}
	if err := p.wire.send(header{}, plan); err != nil {
		return p.explain(err)
	}
	return nil
}

// explain turns the loss of the sandbox into its cause.
func (p *process) explain(symptom error) error {
	cause := context.Cause(p.ctx)
	if !isHangUp(symptom) {
		p.stop(symptom)
	}
	status := p.wait()
	switch {
	case cause != nil:
		return cause
	case p.oomKilled:
		return memoryBreach(p.meter.limits.Memory)
	case status == nil:
		status = symptom
	}
	return fmt.Errorf("the sandbox ended early (%w): %q", status, strings.TrimSpace(p.meter.lastWords()))
}

// lateBreach returns a limit that a closed sandbox had passed, though its agent still answered. Output may have been on its way.
// And out of memory, the kernel kills the largest process first, so the agent can report that death before its own.
func (p *process) lateBreach() error {
	if p.oomKilled {
		return memoryBreach(p.meter.limits.Memory)
	}
	return p.meter.dropped()
}

func (p *process) close() error {
	p.stop(errClosed)
	_ = p.wait() // Being stopped is no failure, and Receive has reported any other.
	var errs []error
	for _, cleanUp := range p.cleanUp {
		errs = append(errs, cleanUp())
	}
	p.cleanUp = nil
	return errors.Join(errs...)
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET)
}

// ends holds both ends of what joins the host to a sandbox.
type ends struct {
	wire, lifeline *net.UnixConn
	// child is in the order of wireFD, lifelineFD and executableFD.
	child []*os.File
}

func newEnds() (*ends, error) {
	e := &ends{}
	var wireErr, lifelineErr error
	e.wire, wireErr = e.pair()
	e.lifeline, lifelineErr = e.pair()
	executable, err := os.Open("/proc/self/exe")
	e.child = append(e.child, executable)
	if err := errors.Join(wireErr, lifelineErr, err); err != nil {
		_, _ = e.closeChild(), e.closeHost()
		return nil, fmt.Errorf("connect to the sandbox: %w", err)
	}
	return e, nil
}

func (e *ends) pair() (*net.UnixConn, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	e.child = append(e.child, os.NewFile(uintptr(fds[1]), "sandbox"))
	host := os.NewFile(uintptr(fds[0]), "sandbox")
	defer host.Close()
	conn, err := net.FileConn(host)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

func (e *ends) closeChild() error {
	var errs []error
	for _, file := range e.child {
		errs = append(errs, file.Close())
	}
	return errors.Join(errs...)
}

func (e *ends) closeHost() error {
	var errs []error
	for _, conn := range []*net.UnixConn{e.wire, e.lifeline} {
		if conn != nil {
			errs = append(errs, conn.Close())
		}
	}
	return errors.Join(errs...)
}
