package blob

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"lilygate/internal/digest"
)

// Verify reads a whole file, and fails if it is not what its name says.
func (s *Store) Verify(d digest.Digest) error {
	return s.VerifyAs(d, d)
}

// File describes a file of the store.
type File struct {
	// Digest is empty for a derived file, and for a download that was never finished.
	Digest digest.Digest
	Size   int64
	Used   time.Time
	path   string
}

// Files lists the store.
func (s *Store) Files() ([]File, error) {
	var files []File
	err := filepath.WalkDir(s.dir+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err == nil {
			name, _ := digest.Parse(entry.Name())
			files = append(files, File{Digest: name, Size: info.Size(), Used: info.ModTime(), path: path})
		}
		return nil
	})
	return files, err
}

// Evict removes a file, unless it has been used since it was listed.
func (s *Store) Evict(f File) (bool, error) {
	// Once it is moved, nobody can find it; its time then says whether somebody did.
	doomed := f.path + ".evicted"
	if err := os.Rename(f.path, doomed); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if info, err := os.Stat(doomed); err != nil || !info.ModTime().Equal(f.Used) {
		return false, errors.Join(err, os.Rename(doomed, f.path))
	}
	return true, os.Remove(doomed)
}
