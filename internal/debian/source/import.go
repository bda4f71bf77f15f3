package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lilygate/internal/blob"
	"lilygate/internal/digest"
)

// ErrMissing marks a file that a local .dsc or .changes lists, and that is not beside it.
var ErrMissing = errors.New("missing")

// Import reads a local .dsc, verifies the files beside it against it, and
// stores them all. A signature is allowed, and is not checked.
func Import(path string, blobs *blob.Store) (Package, error) {
	pkg, err := importDSC(path, blobs)
	if err != nil {
		return Package{}, fmt.Errorf("source package %s: %w", path, err)
	}
	return pkg, nil
}

func importDSC(path string, blobs *blob.Store) (Package, error) {
	text, err := readLocalDSC(path)
	if err != nil {
		return Package{}, err
	}
	stanza, err := parseDSC(text)
	if err != nil {
		return Package{}, err
	}
	dsc := File{Name: filepath.Base(path), Size: int64(len(text)), SHA256: digest.Of(text)}
	if !isFileName(dsc.Name) || !strings.HasSuffix(dsc.Name, ".dsc") {
		// Nothing refers to a .dsc by name, so "hello (1).DSC" need not be refused.
		dsc.Name = "source.dsc"
	}
	pkg, err := fromDSC(stanza, dsc)
	if err != nil {
		return Package{}, err
	}
	for _, file := range pkg.Files {
		if file == dsc {
			continue
		}
		if err := importFile(filepath.Dir(path), ".dsc", file, blobs); err != nil {
			return Package{}, err
		}
	}
	return pkg, blobs.PutExact(bytes.NewReader(text), dsc.SHA256, dsc.Size)
}

// readLocalDSC undoes what an editor may have done to the file, because
// dpkg-source reads the stored copy and refuses a byte-order mark.
func readLocalDSC(path string) ([]byte, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := readDSC(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), nil
}

var remedies = map[string]string{".dsc": ".dsc with dpkg-source -b", ".changes": ".changes file with dpkg-genchanges"}

func importFile(dir, list string, want File, blobs *blob.Store) error {
	file, err := openRegular(filepath.Join(dir, want.Name))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is %w; put it beside the %s", want.Name, ErrMissing, list)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	err = blobs.PutExact(file, want.SHA256, want.Size)
	if errors.Is(err, blob.ErrMismatch) {
		return fmt.Errorf("%s: %w; download it again, or make a new %s", want.Name, err, remedies[list])
	}
	return err
}

// openRegular looks first, because opening a named pipe would wait for ever.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}
