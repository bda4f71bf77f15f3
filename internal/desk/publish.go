package desk

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"lilygate/internal/config"
	"lilygate/internal/gate"
	"lilygate/internal/review"
)

// Round is what came of tending the gate.
type Round struct {
	Held int
	// Overdue holds the candidates whose wait was found to be over.
	Overdue []review.Candidate
	// Next is when a ruling changes by itself, or zero.
	Next time.Time
}

// Tend writes the gate's files, and records what time and the configuration have
// done: waits that are over, waivers that have ended, and watches that are gone.
func (d Desk) Tend() (round Round, err error) {
	var (
		stale     []string
		unwatched bool
		overdue   []review.Candidate
	)
	isUnwatched := func(c review.Candidate) bool { return d.policy(c).Unwatched }
	rulings, err := d.publish(func(dossier *review.Dossier, now time.Time) {
		if unwatched = unwatched || slices.ContainsFunc(dossier.Candidates, isUnwatched); dossier.Stale(now) {
			stale = append(stale, dossier.Source)
		}
	})
	for _, r := range rulings {
		if round.Next = gate.Earlier(round.Next, r.Until); r.Held {
			round.Held++
		}
		if r.Ground == gate.Overdue && !r.Alerted && !d.policy(r.Candidate).Advisory {
			overdue = append(overdue, r.Candidate)
		}
	}
	for _, source := range stale {
		err = errors.Join(err, d.Store.Settle(source, time.Now()))
	}
	if unwatched {
		err = errors.Join(err, d.Store.Nominate(nil, isUnwatched, time.Now()))
	}
	if len(overdue) > 0 {
		var alertErr error
		round.Overdue, alertErr = d.Store.Alert(overdue, time.Now())
		err = errors.Join(err, alertErr)
	}
	return round, err
}

// publish reads the database and writes the files under one lock, so that of two
// processes the one that read later also writes later.
func (d Desk) publish(visit func(*review.Dossier, time.Time)) ([]gate.Ruling, error) {
	lock, err := os.Open(d.Dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return nil, fmt.Errorf("lock %s: %w", d.Dir, err)
	}
	// Files made from half of the database would open the gate.
	rulings, err := d.rule(visit)
	if err != nil {
		return nil, err
	}
	return rulings, errors.Join(
		d.write(rulings, gate.BritneyHints, func(f config.GateFiles) string { return f.BritneyHints }),
		d.write(rulings, gate.RepreproFilter, func(f config.GateFiles) string { return f.RepreproFilter }),
	)
}

// write writes each file of one format, with the rulings of the watches that it serves.
func (d Desk) write(rulings []gate.Ruling, format func([]gate.Ruling) []byte, pathIn func(config.GateFiles) string) (err error) {
	common := pathIn(d.Config.Gate.GateFiles)
	files := map[string][]gate.Ruling{common: nil}
	for _, watch := range d.Config.Watches {
		files[pathIn(watch.GateFiles)] = nil
	}
	for _, r := range rulings {
		path := cmp.Or(pathIn(d.watchOf(r.Candidate).GateFiles), common)
		files[path] = append(files[path], r)
	}
	delete(files, "")
	for path, own := range files {
		if cause := replace(path, format(own)); cause != nil {
			err = errors.Join(err, fmt.Errorf("write %s: %w; let the daemon's user write to that directory, under systemd with ReadWritePaths=", path, cause))
		}
	}
	return err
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
