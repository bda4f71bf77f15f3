package upkeep

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"lilygate/internal/blob"
	"lilygate/internal/digest"
	"lilygate/internal/state/cache"
	"lilygate/internal/state/statedir"
	"lilygate/internal/state/store"
)

// Restore fills a state directory that has no database from a backup. The
// database appears only once it and all its files have been verified.
func Restore(ctx context.Context, dir string, r io.Reader) (health Health, err error) {
	if err := cache.Prepare(dir); err != nil {
		return health, err
	}
	release, err := statedir.Claim(dir)
	if err != nil {
		return health, err
	}
	defer func() { err = errors.Join(err, release()) }()
	database := filepath.Join(dir, cache.DatabaseName)
	if _, err := os.Lstat(database); err == nil {
		return health, fmt.Errorf("%s exists, and is never overwritten; move it away first", database)
	}

	state := &statedir.State{Cache: cache.Cache{Dir: dir}}
	if state.Blobs, err = blob.Open(filepath.Join(dir, cache.BlobsName)); err != nil {
		return health, err
	}
	candidate, err := os.CreateTemp(dir, copyPattern)
	if err != nil {
		return health, err
	}
	defer os.Remove(candidate.Name())
	if err := errors.Join(unpack(ctx, tar.NewReader(r), state.Blobs, candidate), candidate.Sync(), candidate.Close()); err != nil {
		return health, fmt.Errorf("read the backup: %w; give a whole file that lilygate backup made", err)
	}
	if state.Store, err = store.Open(candidate.Name()); err != nil {
		return health, err
	}
	if health, err = Check(ctx, state); err != nil {
		return health, err
	}
	if len(health.Problems) > 0 {
		return health, fmt.Errorf("the backup is damaged, so it was not restored: %s", health.Problems[0])
	}
	return health, os.Link(candidate.Name(), database)
}

// unpack never takes a path from the backup: a file's name is its checksum.
func unpack(ctx context.Context, backup *tar.Reader, blobs *blob.Store, database io.Writer) error {
	for ctx.Err() == nil {
		header, err := backup.Next()
		if errors.Is(err, io.EOF) {
			return errors.New("it ends before its database")
		} else if err != nil {
			return err
		}
		if isSparse(header) {
			return fmt.Errorf("%.100q is a sparse file, which could fill the disk", header.Name)
		}
		if header.Name == cache.DatabaseName {
			_, err := io.Copy(database, backup)
			return err
		}
		name, err := digest.Parse(path.Base(header.Name))
		if err == nil {
			err = blobs.PutExact(backup, name, header.Size)
		}
		if err != nil {
			return fmt.Errorf("%.100q: %w", header.Name, err)
		}
	}
	return context.Cause(ctx)
}

// isSparse knows both of tar's ways to hold more bytes than it takes.
func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}
