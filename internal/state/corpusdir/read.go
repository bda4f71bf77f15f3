// Package corpusdir owns inputs as other fuzzers keep them: in a folder, or in a zip file.
package corpusdir

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"lilygate/internal/model/corpus"
)

// Limits on one import.
const (
	MaxImportFiles = 200_000
	MaxImportSize  = 1 << 30
	// maxPathLength is PATH_MAX. A walk holds the path of every level, so its memory grows with the square of this.
	maxPathLength = 4096
)

// Read returns the inputs in a zip file or a folder, and the number of files
// that are empty or too large for the fuzzer. Of an AFL++ output folder, it
// takes the queues.
func Read(location string) (inputs [][]byte, skipped int, err error) {
	info, err := os.Stat(location)
	if err != nil {
		return nil, 0, err
	}
	if info.IsDir() {
		return read(os.DirFS(location))
	}
	archive, err := zip.OpenReader(location)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w; give a directory of inputs, or a zip file", location, err)
	}
	defer archive.Close()
	return read(archive)
}

func read(files fs.FS) (inputs [][]byte, skipped int, err error) {
	names, skipped, err := list(files)
	if err != nil {
		return nil, 0, err
	}
	inputs = make([][]byte, len(names))
	for i, name := range names {
		if inputs[i], err = readInput(files, name); err != nil {
			return nil, 0, fmt.Errorf("%.200q: %w", name, err)
		}
	}
	return inputs, skipped, nil
}

// list goes by stated sizes, so that a bomb is refused before any of it is
// unpacked. A member of a zip file cannot be read past its stated size.
func list(files fs.FS) (names []string, skipped int, err error) {
	var total int64
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case len(name) > maxPathLength:
			return fmt.Errorf("%.80q is longer than the limit of %d bytes; put the inputs in one directory", name, maxPathLength)
		case entry.IsDir() && !isInput(files, name):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !isInput(files, name):
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size := info.Size(); size <= 0 || size > corpus.MaxInputSize {
			skipped++
		} else {
			names, total = append(names, name), total+size
		}
		if len(names)+skipped > MaxImportFiles || total > MaxImportSize {
			return fmt.Errorf("the corpus has more than the limit of %d files or %d MiB; minimize it first, with afl-cmin",
				MaxImportFiles, MaxImportSize>>20)
		}
		return nil
	})
	return names, skipped, err
}

// isInput leaves out hidden files, and what AFL++ keeps beside a queue.
func isInput(files fs.FS, name string) bool {
	base := path.Base(name)
	if strings.HasPrefix(base, ".") || base == "__MACOSX" {
		return false
	}
	queue, err := fs.Stat(files, path.Join(path.Dir(name), "queue"))
	return base == "queue" || err != nil || !queue.IsDir()
}

func readInput(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	input, err := io.ReadAll(io.LimitReader(file, corpus.MaxInputSize))
	return input, errors.Join(err, file.Close())
}
