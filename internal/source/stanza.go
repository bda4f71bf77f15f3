package source

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"lilygate/internal/deb822"
	"lilygate/internal/digest"
)

// FromIndex reads one stanza of an archive's Sources index.
func FromIndex(stanza deb822.Stanza) (Package, error) {
	directory, err := CleanPath(stanza.Get("Directory"))
	if err != nil {
		return Package{}, err
	}
	files, err := listedFiles(stanza)
	if err != nil {
		return Package{}, err
	}
	pkg := Package{Name: stanza.Get("Package"), Version: stanza.Get("Version"), Directory: directory, Files: files}
	if err := pkg.Validate(); err != nil {
		return Package{}, err
	}
	return pkg, nil
}

// listedFiles reads Checksums-Sha256. The MD5 sums in Files prove nothing, and
// the security archive leaves them out.
func listedFiles(stanza deb822.Stanza) ([]File, error) {
	lines := stanza.Lines("Checksums-Sha256")
	if len(lines) == 0 {
		return nil, errors.New("it has no Checksums-Sha256 field, and weaker sums are not trusted; make it again with current tools")
	}
	if len(lines) > MaxFiles {
		return nil, errTooManyFiles
	}
	files := make([]File, len(lines))
	for i, line := range lines {
		var err error
		if files[i], err = ParseChecksum(line); err != nil {
			return nil, fmt.Errorf("in Checksums-Sha256: %w", err)
		}
	}
	return files, nil
}

// ParseChecksum reads a line of the form "SHA256 SIZE NAME". The caller checks the name.
func ParseChecksum(line string) (File, error) {
	words := strings.Fields(line)
	if len(words) != 3 {
		return File{}, fmt.Errorf("%.160q is not of the form \"SHA256 SIZE NAME\"", line)
	}
	// Copies, so that a file which is kept does not keep its whole stanza.
	sum, err := digest.Parse(strings.Clone(words[0]))
	if err != nil {
		return File{}, err
	}
	size, err := strconv.ParseUint(words[1], 10, 63)
	if err != nil {
		return File{}, fmt.Errorf("%.80q is not a size in bytes", words[1])
	}
	return File{Name: strings.Clone(words[2]), Size: int64(size), SHA256: sum}, nil
}
