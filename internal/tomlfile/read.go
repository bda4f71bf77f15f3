package tomlfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// ReadFile reads a regular file of at most limit bytes. Its errors give only
// the cause, since a name inside fsys means little to a person.
func ReadFile(fsys fs.FS, name string, limit int) ([]byte, error) {
	// Opening a named pipe would block, so look first.
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, Cause(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, Cause(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, Cause(err)
	}
	if len(data) > limit {
		return nil, fmt.Errorf("larger than the limit of %d bytes; make it smaller", limit)
	}
	return data, nil
}

// Cause strips the operation and the path from a file system's error.
func Cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
