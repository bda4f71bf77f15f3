// Package store owns the database, and is the only package that opens bbolt.
// docs/formats.md describes what it holds.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync"
	"syscall"
	"time"

	"lilygate/internal/run/failpoint"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Schema is the version of the database's layout.
const Schema = 3

const lockTimeout = 2 * time.Minute

var schemaKey = []byte("schema")

// Store is the database. It holds bbolt's lock only for the length of one
// transaction, so that the daemon and any number of commands can share it.
type Store struct {
	path string
	// turn spares this process's own goroutines bbolt's slow polling for the lock.
	turn sync.RWMutex
}

// Open returns the database at path, which it creates or migrates if need be. It
// refuses, and leaves untouched, one that is damaged or from a newer lilygate.
func Open(path string) (*Store, error) {
	s := &Store{path: path}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("create the database: %w", err)
		}
	}
	var schema int
	err := s.view(func(tx *bolt.Tx) error { return metaBucket.get(tx, schemaKey, &schema) })
	if err == nil && schema < Schema {
		err = s.update(migrate)
	}
	return s, err
}

// create makes the file under another name, so that no crash leaves half of one.
func create(path string) error {
	tmp, err := os.CreateTemp(filepath.Dir(path), "new-*.db")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	defer tmp.Close()
	db, err := bolt.Open(tmp.Name(), 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(initialize), db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace what another process made meanwhile.
	if err := os.Link(tmp.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (s *Store) view(f func(*bolt.Tx) error) error {
	s.turn.RLock()
	defer s.turn.RUnlock()
	return s.use(true, func(db *bolt.DB) error { return db.View(f) })
}

func (s *Store) update(f func(*bolt.Tx) error) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.use(false, func(db *bolt.DB) error {
		defer failpoint.Pass("transaction: over")
		return db.Update(func(tx *bolt.Tx) error {
			defer failpoint.Pass("transaction: about to commit")
			return f(tx)
		})
	})
}

func (s *Store) use(readOnly bool, f func(*bolt.DB) error) (err error) {
	// bbolt panics, or faults in its memory map, on a damaged file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	var file *os.File
	defer func() {
		if cause := recover(); cause != nil {
			// After a panic in Open, the map that is left would hold the lock for good.
			_, _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN), file.Close()
			err = s.damaged(cause)
		}
	}()
	// bbolt would take an empty file for a new database.
	if info, err := os.Stat(s.path); err != nil {
		return err
	} else if info.Size() == 0 {
		return s.damaged("it is empty")
	}
	db, err := bolt.Open(s.path, 0o600, &bolt.Options{ReadOnly: readOnly, Timeout: lockTimeout, OpenFile: func(path string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(path, flag&^os.O_CREATE, mode)
		return file, err
	}})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("database %s: another process has held it for %s; try again when that has ended", s.path, lockTimeout)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; run as the user that owns the state directory", err)
	case errors.As(err, new(syscall.Errno)):
		return fmt.Errorf("database %s: %w", s.path, err)
	case err != nil:
		return s.damaged(err)
	}
	defer func() {
		// bbolt leaves a reader's lock to close(2), so a child that is between fork and exec would keep it.
		if readOnly {
			err = errors.Join(err, syscall.Flock(int(file.Fd()), syscall.LOCK_UN))
		}
		err = errors.Join(err, db.Close())
	}()
	if err := db.View(s.checkSchema); err != nil {
		return err
	}
	return f(db)
}

func (s *Store) checkSchema(tx *bolt.Tx) error {
	if info, err := os.Stat(s.path); err == nil && info.Size() < tx.Size() {
		return s.damaged(fmt.Sprintf("it is cut short, at %d of %d bytes", info.Size(), tx.Size()))
	}
	if metaBucket.in(tx) == nil {
		return s.damaged("it is not one of lilygate's")
	}
	schema, err := strconv.Atoi(string(metaBucket.in(tx).Get(schemaKey)))
	switch {
	case err != nil || schema < firstSchema:
		return s.damaged("it has no schema version that was released")
	case schema > Schema:
		return fmt.Errorf("database %s has schema %d, and this lilygate knows only %d; upgrade lilygate", s.path, schema, Schema)
	case schema < Schema:
		return nil // A migration finds what it lacks.
	}
	for _, b := range buckets {
		if b.in(tx) == nil {
			return s.damaged("it has no bucket " + b)
		}
	}
	return nil
}

func (s *Store) damaged(cause any) error {
	return fmt.Errorf("database %s is damaged (%v); it was left as it is: restore a backup, or move it away to start afresh", s.path, cause)
}
