package source

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/blob"
	"lilygate/internal/debian/deb822"
)

// FromIndex reads one stanza of an archive's Sources index.
func FromIndex(stanza deb822.Stanza) (Package, error) {
	directory, err := CleanPath(stanza.Get("Directory"))
	if err != nil {
		return Package{}, err
	}
	files, err := trustedFiles(stanza)
	if err != nil {
		return Package{}, err
	}
	pkg := Package{Name: stanza.Get("Package"), Version: stanza.Get("Version"), Directory: directory, Files: files}
	if err := pkg.Validate(); err != nil {
		return Package{}, err
	}
	return pkg, nil
}

var checksumFields = map[blob.Hash]string{blob.SHA256: "Checksums-Sha256", blob.SHA512: "Checksums-Sha512"}

var errWeakSums = errors.New("it has no Checksums-Sha256 field, and weaker sums are not trusted; " +
	"make it again with current tools")

// trustedFiles returns the files that have a strong sum of any kind.
func trustedFiles(stanza deb822.Stanza) ([]File, error) {
	return filesBy(stanza, blob.Hashes...)
}

// listedFiles returns the files that have a SHA-256 sum, which is the strongest that dpkg writes.
func listedFiles(stanza deb822.Stanza) ([]File, error) {
	return filesBy(stanza, blob.SHA256)
}

// filesBy takes each file from the first of the lists that has it. The MD5 sums
// in Files prove nothing, and the security archive leaves them out.
func filesBy(stanza deb822.Stanza, hashes ...blob.Hash) ([]File, error) {
	var files []File
	for _, hash := range hashes {
		lines := stanza.Lines(checksumFields[hash])
		if len(lines) > MaxFiles {
			return nil, errTooManyFiles
		}
		earlier := files
		for _, line := range lines {
			if hasFile(earlier, lastWord(line)) {
				continue
			}
			file, err := ParseChecksumBy(hash, line)
			if err != nil {
				return nil, fmt.Errorf("in %s: %w", checksumFields[hash], err)
			}
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return nil, errWeakSums
	}
	// A whole suite's lists are held at once, so none keeps room to grow.
	return slices.Clone(files), nil
}

func hasFile(files []File, name string) bool {
	return slices.ContainsFunc(files, func(file File) bool { return file.Name == name })
}

func lastWord(line string) string {
	return line[strings.LastIndexAny(line, " \t")+1:]
}

// ParseChecksum reads a line of the form "SHA256 SIZE NAME". The caller checks the name.
func ParseChecksum(line string) (File, error) {
	return ParseChecksumBy(blob.SHA256, line)
}

// ParseChecksumBy is [ParseChecksum] for any kind of sum.
func ParseChecksumBy(hash blob.Hash, line string) (File, error) {
	words := strings.Fields(line)
	if len(words) != 3 {
		return File{}, fmt.Errorf("%.240q is not of the form \"%s SIZE NAME\"", line, hash)
	}
	// Copies, so that a file which is kept does not keep its whole stanza.
	sum, err := hash.Name(strings.Clone(words[0]))
	if err != nil {
		return File{}, err
	}
	size, err := strconv.ParseUint(words[1], 10, 63)
	if err != nil {
		return File{}, fmt.Errorf("%.80q is not a size in bytes", words[1])
	}
	return File{Name: strings.Clone(words[2]), Size: int64(size), SHA256: sum}, nil
}
