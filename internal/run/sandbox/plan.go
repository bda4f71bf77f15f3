package sandbox

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// plan is a [Spec] as the sandbox's first process receives it. Its paths are
// relative to the host's directory, which is that process's working directory:
// in its namespace it may not be able to walk there from /.
type plan struct {
	Agent       string
	Root, Tools []string
	Bootstrap   bool
	// Scratch holds the overlay's work directory and Spec.Files.
	Scratch string
	// Upper is the layer that receives the jail's changes.
	Upper    string
	Mounts   []Mount
	HasFiles bool
	Listen   bool
	Hostname string
	Limits   Limits
	// Empty, if set, makes the process clear these directories and do nothing else.
	Empty []string
	// Blend makes it blend Upper with Root and do nothing else.
	Blend bool
}

// Entries of a sandbox's scratch directory, besides layerFiles.
const (
	scratchWork  = "work"
	scratchFiles = "files"
)

// sandboxEntries are the names that the sandbox's root creates in a layer's wrapper.
var sandboxEntries = []string{layerFiles, scratchWork}

func (h *Host) plan(agent string, spec Spec, scratch Layer) plan {
	p := plan{
		Agent:     agent,
		Root:      h.stack(spec.Root),
		Tools:     h.stack(spec.Tools),
		Bootstrap: spec.Bootstrap,
		Scratch:   h.relative(string(scratch)),
		Upper:     h.relative(string(scratch)),
		Hostname:  cmp.Or(spec.Hostname, "localhost"),
		HasFiles:  len(spec.Files) > 0,
		Listen:    spec.Server != nil,
		Limits:    spec.Limits.within(h.Ceiling),
	}
	if spec.Keep != "" {
		p.Upper = h.relative(string(spec.Keep))
	}
	for _, mount := range spec.Mounts {
		mount.Layer = Layer(h.relative(string(mount.Layer)))
		p.Mounts = append(p.Mounts, mount)
	}
	return p
}

// stack lists layers highest first, as overlayfs wants them, and each once.
func (h *Host) stack(layers []Layer) []string {
	var dirs []string
	for _, layer := range slices.Backward(layers) {
		if dir := h.relative(string(layer)); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (h *Host) relative(path string) string {
	if relative, err := filepath.Rel(h.dir, path); err == nil {
		return relative
	}
	return path
}

// dirs lists every host directory that the plan names.
func (p plan) dirs() []string {
	dirs := slices.Concat(p.Empty, p.Root, p.Tools, []string{p.Scratch, p.Upper})
	for _, mount := range p.Mounts {
		dirs = append(dirs, string(mount.Layer))
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// writeFiles fills the directory that the jail sees as FilesDir.
func writeFiles(scratch Layer, files map[string]File) error {
	dir := filepath.Join(string(scratch), scratchFiles)
	if err := errors.Join(os.Mkdir(dir, 0o755), os.Chmod(dir, 0o755)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, file := range files {
		if err := writeFile(root, name, file); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(root *os.Root, name string, file File) error {
	out, err := root.Create(name)
	if err != nil {
		return err
	}
	if file.Path == "" {
		_, err = out.Write(file.Data)
	} else {
		err = copyFrom(out, file.Path)
	}
	return errors.Join(err, out.Chmod(0o755), out.Close())
}

func copyFrom(out io.Writer, path string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	_, err = io.Copy(out, in)
	return err
}
