package corpusdir

import (
	"archive/zip"
	"crypto/sha1"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
)

// ZipSuffix follows a target's name in OSS-Fuzz's name for its seeds.
const ZipSuffix = "_seed_corpus.zip"

// fileName is an input's SHA-1 sum, which is how libFuzzer and OSS-Fuzz name it.
func fileName(input []byte) string {
	sum := sha1.Sum(input)
	return hex.EncodeToString(sum[:])
}

// Write writes each input to a file of dir, which afl-fuzz -i can read.
func Write(dir string, inputs [][]byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, input := range inputs {
		if err := os.WriteFile(filepath.Join(dir, fileName(input)), input, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// WriteZip writes the inputs as OSS-Fuzz keeps seeds.
func WriteZip(w io.Writer, inputs [][]byte) error {
	archive := zip.NewWriter(w)
	for _, input := range inputs {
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
