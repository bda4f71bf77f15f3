package corpus

import (
	"archive/zip"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lilygate/internal/digest"
)

// Limits on one import.
const (
	MaxImportFiles = 200_000
	MaxImportSize  = 1 << 30
)

// ZipSuffix follows a target's name in OSS-Fuzz's name for its seeds.
const ZipSuffix = "_seed_corpus.zip"

// fileName is an input's SHA-1 sum, which is how libFuzzer and OSS-Fuzz name it.
func fileName(input []byte) string {
	sum := sha1.Sum(input)
	return hex.EncodeToString(sum[:])
}

// WriteDir writes each input to a file of dir, which afl-fuzz -i can read.
func (c Corpus) WriteDir(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, input := range c.Inputs() {
		if err := os.WriteFile(filepath.Join(dir, fileName(input)), input, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// WriteZip writes the inputs as OSS-Fuzz keeps seeds.
func (c Corpus) WriteZip(w io.Writer) error {
	archive := zip.NewWriter(w)
	for _, input := range c.Inputs() {
		file, err := archive.Create(fileName(input))
		if err == nil {
			_, err = file.Write(input)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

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
		return nil, 0, fmt.Errorf("%s: %w; give a folder of inputs, or a zip file", location, err)
	}
	defer archive.Close()
	return read(archive)
}

func read(files fs.FS) (inputs [][]byte, skipped int, err error) {
	size := 0
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if !isInput(files, name) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		input, err := readInput(files, name)
		if size += len(input); len(input) == 0 || len(input) > MaxInputSize {
			skipped++
		} else {
			inputs = append(inputs, input)
		}
		if len(inputs)+skipped > MaxImportFiles || size > MaxImportSize {
			return fmt.Errorf("more than %d files or %d MiB; minimize it first, with afl-cmin", MaxImportFiles, MaxImportSize>>20)
		}
		return err
	})
	return inputs, skipped, err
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
	input, err := io.ReadAll(io.LimitReader(file, MaxInputSize+1))
	return input, errors.Join(err, file.Close())
}

// With returns the corpus and those of the inputs that it lacks. They have not
// been traced, so no profile of the result is cached.
func (c Corpus) With(inputs [][]byte) Corpus {
	c.Entries, c.Build = slices.Clone(c.Entries), ""
	for _, input := range Distinct(slices.Concat(c.Inputs(), inputs))[len(Distinct(c.Inputs())):] {
		c.Entries = append(c.Entries, Entry{Input: input})
	}
	return c
}

// Distinct returns each input once, in order, and none that is empty.
func Distinct(inputs [][]byte) [][]byte {
	var distinct [][]byte
	seen := map[digest.Digest]bool{digest.Of(nil): true}
	for _, input := range inputs {
		if sum := digest.Of(input); !seen[sum] {
			seen[sum], distinct = true, append(distinct, input)
		}
	}
	return distinct
}
