package gatefiles

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"lilygate/internal/debian/source"
	"lilygate/internal/policy/gate"
	"lilygate/internal/state/config"
)

// file is a hint file or a filter, with all that it is to say.
type file struct {
	gate.State
	// paths has one of its fields set.
	paths config.GateFiles
	// watched says that a watch has been added.
	watched bool
}

// files returns the gate's files by path, with no rulings yet.
func (d Desk) files() (map[string]*file, error) {
	records, shipped, err := d.Store.Watches()
	if err != nil {
		return nil, err
	}
	files := map[string]*file{}
	named := func(paths config.GateFiles) (found []*file) {
		for path, own := range map[string]config.GateFiles{
			paths.BritneyHints:   {BritneyHints: paths.BritneyHints},
			paths.RepreproFilter: {RepreproFilter: paths.RepreproFilter},
		} {
			if path == "" {
				continue
			}
			if files[path] == nil {
				files[path] = &file{paths: own, State: gate.State{Shipped: map[string]string{}}}
			}
			found = append(found, files[path])
		}
		return found
	}
	named(d.Config.Gate.GateFiles)
	for _, watch := range d.Config.Watches {
		for _, f := range named(d.Config.Gate.FilesOf(watch)) {
			if watch.Incoming != "" {
				f.add(records[watch.Key()].Polled, shipped[watch.Key()])
			}
		}
	}
	return files, nil
}

// add takes in a watch. Where two have shipped different versions of a source, a filter can name only one.
func (f *file) add(polled time.Time, shipped map[string]string) {
	if !f.watched || polled.Before(f.Polled) {
		f.watched, f.Polled = true, polled
	}
	for name, version := range shipped {
		if other, named := f.Shipped[name]; !named || source.Compare(other, version) < 0 {
			f.Shipped[name] = version
		}
	}
}

func (f *file) write() error {
	if f.paths.BritneyHints != "" {
		return Write(f.paths.BritneyHints, f.BritneyHints())
	}
	return errors.Join(Write(f.paths.RepreproBinaries(), f.RepreproBinaries()), Write(f.paths.RepreproFilter, f.RepreproFilter()))
}

// Write replaces a public file, unless it has that content already.
func Write(path string, content []byte) error {
	switch err := replace(path, content); {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("write %s: %w; the disk is full, so make room on it", path, err)
	default:
		return fmt.Errorf("write %s: %w; give the daemon's user write access to that directory, under systemd with ReadWritePaths=", path, err)
	}
}

// replace never leaves path missing or half written, which britney would take
// for an open gate. The archive's own user must read it, whatever the umask.
func replace(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := makePublic(filepath.Dir(path)); err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o644, renameio.IgnoreUmask(), renameio.WithTempDir(filepath.Dir(path)))
}

func makePublic(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makePublic(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}
