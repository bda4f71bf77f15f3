package git

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/helper/mount"
	"github.com/go-git/go-billy/v5/helper/polyfill"
	"github.com/go-git/go-billy/v5/memfs"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// streamedSize is the size from which a file is not held in memory whole.
const streamedSize = 16 << 20

// objectStore is a repository's references and objects, with the objects that
// it borrows. go-git by itself follows only one absolute alternate, and not for
// an object's size or a short hash.
type objectStore struct {
	*filesystem.Storage
	alternates
	// all starts with the repository's own.
	all []*filesystem.Storage
}

func openObjects(files billy.Filesystem, commonDir string) *objectStore {
	// In an empty file system go-git finds no alternates of its own.
	options := filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: streamedSize, AlternatesFS: memfs.New()}
	recent := cache.NewObjectLRUDefault()
	own := filesystem.NewStorageWithOptions(files, recent, options)
	s := &objectStore{Storage: own, alternates: findAlternates(filepath.Join(commonDir, "objects"))}
	s.all = append(s.all, own)
	for _, dir := range s.dirs {
		// go-git looks under objects/, and an alternate may have any name.
		borrowed := polyfill.New(mount.New(memfs.New(), "objects", osfs.New(dir)))
		s.all = append(s.all, filesystem.NewStorageWithOptions(borrowed, recent, options))
	}
	return s
}

// fromFirst returns the answer of the first storage that has an object.
func fromFirst[T any](all []*filesystem.Storage, ask func(*filesystem.Storage) (T, error)) (answer T, err error) {
	for _, storage := range all {
		if answer, err = ask(storage); !errors.Is(err, plumbing.ErrObjectNotFound) {
			break
		}
	}
	return answer, err
}

func (s *objectStore) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	return fromFirst(s.all, func(in *filesystem.Storage) (plumbing.EncodedObject, error) {
		return in.EncodedObject(kind, hash)
	})
}

func (s *objectStore) EncodedObjectSize(hash plumbing.Hash) (int64, error) {
	return fromFirst(s.all, func(in *filesystem.Storage) (int64, error) { return in.EncodedObjectSize(hash) })
}

// HashesWithPrefix names an object once, in however many places it is.
func (s *objectStore) HashesWithPrefix(prefix []byte) (hashes []plumbing.Hash, err error) {
	for _, storage := range s.all {
		found, findErr := storage.HashesWithPrefix(prefix)
		hashes, err = append(hashes, found...), errors.Join(err, findErr)
	}
	plumbing.HashesSort(hashes)
	return slices.Compact(hashes), err
}

func (s *objectStore) Close() (err error) {
	for _, storage := range s.all {
		err = errors.Join(err, storage.Close())
	}
	return err
}
