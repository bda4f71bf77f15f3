// Package chroot owns the Debian systems in which packages are built and run:
// a base image per suite, and cached layers of further packages on top.
//
// apt never has a network. It installs from the suite's [archive.Depot], which
// lilygate serves on the sandbox's loopback.
package chroot

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"strings"
	"time"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive"
	"lilygate/internal/digest"
	"lilygate/internal/run/sandbox"
)

//go:embed scripts
var scripts embed.FS

const (
	maxLogSize = 256 << 20
	tailLines  = 20
	tailBytes  = 4 << 10
)

// Workshop is what making chroots and building in them needs.
type Workshop struct {
	Sandbox *sandbox.Host
	Archive *archive.Client
	Blobs   *blob.Store
	// Limits applies to each step.
	Limits sandbox.Limits
	// Allowance, if set, is how long one campaign may spend in steps.
	Allowance time.Duration
	// Announce, if set, is told of each step that the cache could not spare.
	// The function that it returns is called when the step ends.
	Announce func(step string) (done func())
}

// ErrSupply marks a failure that is the archive's and not the package's, so that
// the same job may work later.
var ErrSupply = errors.New("the archive could not supply a file")

// StepError is the failure of a sandboxed step, with the step's output.
type StepError struct {
	Step string
	Err  error
	Log  digest.Digest
	// Tail is the end of the log, as the package printed it.
	Tail string
}

func (e *StepError) Error() string {
	return fmt.Sprintf("%s failed: %v", e.Step, e.Err)
}

func (e *StepError) Unwrap() error {
	return e.Err
}

// Run runs one step in a sandbox, and stores its output as a log.
func (w *Workshop) Run(ctx context.Context, step string, spec sandbox.Spec, commands ...sandbox.Command) (digest.Digest, error) {
	return w.Do(ctx, step, spec, func(spec sandbox.Spec) error { return w.Sandbox.Run(ctx, spec, commands...) })
}

// Do is Run for a step that starts its sandbox itself.
func (w *Workshop) Do(ctx context.Context, step string, spec sandbox.Spec, run func(sandbox.Spec) error) (digest.Digest, error) {
	if w.Announce != nil {
		defer w.Announce(step)()
	}
	reader, writer := io.Pipe()
	spec.Log, spec.Limits = writer, w.Limits
	spec.Limits.Output = maxLogSize
	ran := make(chan error, 1)
	go func() {
		ran <- run(spec)
		writer.Close()
	}()
	log, _, logErr := w.Blobs.Put(reader, maxLogSize)
	reader.CloseWithError(logErr)

	switch err := <-ran; {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case logErr != nil:
		return "", fmt.Errorf("%s: store the log: %w", step, logErr)
	case err != nil:
		if depot, ok := spec.Server.(*archive.Depot); ok && depot.Err() != nil {
			err = supplyError(depot.Err())
		}
		return "", &StepError{Step: step, Err: err, Log: log, Tail: w.Tail(log)}
	}
	return log, nil
}

// supplyError blames the archive, unless it was the package that asked for too much.
func supplyError(cause error) error {
	if errors.Is(cause, archive.ErrOverBudget) {
		return cause
	}
	return fmt.Errorf("%w: %w", ErrSupply, cause)
}

// Tail returns the last lines of a stored log.
func (w *Workshop) Tail(log digest.Digest) string {
	lines := strings.Split(strings.TrimRight(w.Blobs.Tail(log, tailBytes), "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// Scripts is a set of files that steps run in the jail.
type Scripts struct {
	files map[string]sandbox.File
	// Digest goes into cache keys, so that a changed script is run again.
	Digest string
}

// LoadScripts reads an embedded directory.
func LoadScripts(embedded embed.FS) Scripts {
	s := Scripts{files: map[string]sandbox.File{}}
	names, _ := fs.Glob(embedded, "*/*") // The pattern is well formed.
	for _, name := range names {
		content, _ := embedded.ReadFile(name) // It was just listed.
		s.files[path.Base(name)] = sandbox.File{Data: content}
		s.Digest = string(digest.Key(s.Digest, name, string(content)))
	}
	return s
}

// Only returns some of the scripts, so that a change to another spares a cached step.
func (s Scripts) Only(names ...string) Scripts {
	some := Scripts{files: map[string]sandbox.File{}}
	for _, name := range names {
		some.files[name] = s.files[name]
		some.Digest = string(digest.Key(some.Digest, name, string(s.files[name].Data)))
	}
	return some
}

// With returns the scripts together with other files, for [sandbox.Spec]. No
// other file can take a script's place.
func (s Scripts) With(others map[string]sandbox.File) map[string]sandbox.File {
	files := map[string]sandbox.File{}
	maps.Copy(files, others)
	maps.Copy(files, s.files)
	return files
}

// Script returns the command that runs one of a step's scripts as root.
func Script(name string, args ...string) sandbox.Command {
	return sandbox.Command{
		Args: append([]string{"/bin/bash", path.Join(sandbox.FilesDir, name)}, args...),
		Env:  []string{"DEBIAN_FRONTEND=noninteractive", "HOME=/tmp"},
	}
}
