// Package sandbox owns every process that runs a package's code or reads its
// files, and the layers of files that such processes leave behind.
//
// A sandbox has its own user, mount, PID, IPC, UTS, cgroup and network
// namespaces. Its first process is lilygate itself, running an [Agent] in a
// small trusted root. The package lives one step further in, in the jail: an
// overlay that is the root of a second mount namespace, entered with fewer
// capabilities. When the agent ends, the kernel ends all the rest.
//
// No mount is ever made in the host's namespace, and the host never opens a
// path that a package chose: results come out as an agent's typed messages.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// Places inside the jail.
const (
	// FilesDir holds [Spec.Files], read-only.
	FilesDir = "/lilygate"
	// ServerURL is where [Spec.Server] answers.
	ServerURL  = "http://127.0.0.1:3142"
	serverPort = 3142
)

// Spec describes a sandbox.
type Spec struct {
	// Root is the jail's stack of layers, lowest first.
	Root []Layer
	// Bootstrap shows the host's /usr in the jail, read-only, and lets commands
	// mount. It is for making a first image, when there is no other to run in.
	Bootstrap bool
	// Keep receives the changes to the jail. Without it they are thrown away.
	Keep   Layer
	Mounts []Mount
	// Files are copied to FilesDir, by name.
	Files map[string]File
	// Tools is a trusted stack of layers whose programs the agent can run,
	// read-only and out of the jail's sight.
	Tools []Layer
	// Server, if set, is reachable on the sandbox's own loopback.
	Server http.Handler
	// Hostname is localhost unless it is set.
	Hostname string
	Limits   Limits
	// Log receives standard error, and standard output unless Stdout is set.
	Log, Stdout io.Writer
}

// Mount shows a layer as a top-level directory of the jail.
type Mount struct {
	Layer    Layer
	At       string
	Writable bool
}

// File is content for the jail: Data, or a copy of the host's file at Path.
type File struct {
	Data []byte
	Path string
}

// Host starts sandboxes, and keeps their layers under one directory. It is safe
// for concurrent use, and several processes may share the directory.
type Host struct {
	// Ceiling bounds the memory and disk of every sandbox. Set it before starting one.
	Ceiling Limits

	dir     string
	ids     IDs
	scratch string
	// claim is locked for as long as scratch is in use.
	claim *os.File
}

// Open prepares dir, and clears away what killed processes left in it. It fails
// if this host cannot make a sandbox.
func Open(ctx context.Context, dir string) (*Host, error) {
	ids, err := SubordinateIDs()
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	h := &Host{dir: dir, ids: ids}
	for _, sub := range []string{h.layersDir(), h.scratchDir()} {
		if err := os.MkdirAll(sub, 0o700); err != nil {
			return nil, fmt.Errorf("create the sandbox's directory: %w", err)
		}
	}
	if err := h.dropDisowned(); err != nil {
		return nil, err
	}
	abandoned, err := h.claimScratch(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := probe.Call(ctx, h, Spec{}, true); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot make a sandbox (lilygate doctor says how to fix it): %w", err), h.Close())
	}
	for _, path := range abandoned {
		_ = h.remove(path) // What will not go is set aside, and must not stop every later campaign.
	}
	return h, nil
}

// probe goes through the whole set-up of a sandbox and its jail.
var probe = NewFunc("probe", func(in *Inside, _ bool) (bool, error) {
	return true, in.Enter(func(*Jail) error { return nil })
})

// Close removes every layer that was not cached.
func (h *Host) Close() error {
	return errors.Join(h.remove(h.scratch), h.claim.Close())
}

func (h *Host) scratchDir() string {
	return filepath.Join(h.dir, "scratch")
}

// claimScratch makes this process's scratch directory, and takes over those
// whose owners are gone by moving them into it.
func (h *Host) claimScratch(ctx context.Context) (abandoned []string, err error) {
	parent, err := lock(ctx, h.scratchDir(), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	others, err := parent.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	if h.scratch, err = os.MkdirTemp(h.scratchDir(), fmt.Sprintf("%d-", time.Now().Unix())); err != nil {
		return nil, err
	}
	if h.claim, err = lock(ctx, h.scratch, os.O_RDONLY); err != nil {
		return nil, err
	}
	for _, name := range others {
		from, to := filepath.Join(h.scratchDir(), name), filepath.Join(h.scratch, "abandoned-"+name)
		other, err := tryLock(from, os.O_RDONLY)
		if err != nil {
			continue // Its owner lives, or has just removed it.
		}
		if os.Rename(from, to) == nil {
			abandoned = append(abandoned, to)
		}
		other.Close()
	}
	return abandoned, nil
}
