// Package blob owns the large files beside the database: sources, .debs,
// indexes and logs. Each is named by its SHA-256 sum, or as [Hash.Name] says if
// an archive gives none, and is durable before its name is handed out.
package blob

import (
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"lilygate/internal/digest"
)

// ErrMismatch means that content was not what its digest or size promised.
var ErrMismatch = errors.New("content does not match its checksum")

// ErrTooLarge means that content went past the caller's limit.
var ErrTooLarge = errors.New("content is too large")

// Store is a directory of content-addressed files. Several processes may use
// one at the same time.
type Store struct {
	dir string
}

// Open returns the store in dir, which it creates if need be.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the file store: %w", err)
	}
	return &Store{dir: dir}, nil
}

// Path returns where the file named d is, or would be, kept.
func (s *Store) Path(d digest.Digest) string {
	name := string(d)
	return filepath.Join(s.dir, name[:min(2, len(name))], name)
}

// Has reports whether the file named d is present, and marks it as just used.
func (s *Store) Has(d digest.Digest) bool {
	_ = os.Chtimes(s.Path(d), time.Time{}, time.Now()) // Stat has the answer.
	info, err := os.Stat(s.Path(d))
	return err == nil && info.Mode().IsRegular()
}

// Open opens the file named d for reading.
func (s *Store) Open(d digest.Digest) (*os.File, error) {
	return os.Open(s.Path(d))
}

// Put stores what r holds, which may be at most limit bytes.
func (s *Store) Put(r io.Reader, limit int64) (digest.Digest, int64, error) {
	return s.write(r, limit, func(_ io.ReaderAt, sum digest.Digest, _ int64) (digest.Digest, error) { return sum, nil })
}

// PutExact stores what r holds only if it has the given name and size.
func (s *Store) PutExact(r io.Reader, want digest.Digest, size int64) error {
	_, _, err := s.write(r, size, func(content io.ReaderAt, sum digest.Digest, n int64) (digest.Digest, error) {
		var err error
		if n != size {
			err = ErrMismatch
		} else if sum != want {
			// Few files are named by SHA-512, so it is worked out only now.
			err = checkName(content, want, sha512.New())
		}
		if errors.Is(err, ErrMismatch) {
			err = fmt.Errorf("%w: got %d bytes with SHA-256 %s, want %d bytes with the sum %s",
				err, n, sum.Short(), size, want.Short())
		}
		return want, err
	})
	if errors.Is(err, ErrTooLarge) {
		return fmt.Errorf("%w: longer than the promised %d bytes", ErrMismatch, size)
	}
	return err
}

// namer names content that has the given SHA-256 sum and size, or refuses it.
type namer func(content io.ReaderAt, sum digest.Digest, size int64) (digest.Digest, error)

func (s *Store) write(r io.Reader, limit int64, name namer) (digest.Digest, int64, error) {
	tmp, err := os.CreateTemp(s.dir, "incoming-")
	if err != nil {
		return "", 0, err
	}
	defer os.Remove(tmp.Name())
	defer tmp.Close()

	h := sha256.New()
	n, err := io.Copy(io.MultiWriter(tmp, h), io.LimitReader(r, limit+1))
	if err != nil {
		return "", 0, err
	}
	if n > limit {
		return "", 0, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
	}
	d, err := name(tmp, digest.Sum(h), n)
	if err != nil {
		return "", 0, err
	}
	return d, n, s.publish(tmp, s.Path(d))
}

// publish gives tmp its final name so that a power cut leaves all of it or none.
func (s *Store) publish(tmp *os.File, path string) error {
	if err := tmp.Sync(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.Rename(tmp.Name(), path); err != nil {
		return err
	}
	return errors.Join(syncDir(filepath.Dir(path)), syncDir(s.dir))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
