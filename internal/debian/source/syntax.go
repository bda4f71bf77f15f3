package source

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pault.ag/go/debian/version"

	"lilygate/internal/digest"
)

// Limits on a source package. Debian's largest have a few hundred files, and
// a tarball of 3 GiB.
const (
	MaxFiles   = 2048
	MaxSize    = 16 << 30 // all files together
	MaxDSCSize = 4 << 20

	maxNameLength = 255 // of a package, a version or a file
	maxPathLength = 1024
)

// CheckName refuses what Debian policy does not allow as a package's name.
func CheckName(name string) error {
	if len(name) < 2 || !isWord(name, "+-.") || name != strings.ToLower(name) {
		return fmt.Errorf("%.80q is not a package name: want 2 to %d of a-z, 0-9 and \"+-.\", starting with a letter or digit",
			name, maxNameLength)
	}
	return nil
}

// CheckVersion refuses what dpkg does not allow as a version.
func CheckVersion(text string) error {
	parsed, err := version.Parse(text)
	if err != nil {
		return fmt.Errorf("%.80q is not a version: %w", text, err)
	}
	// The library lets an empty upstream part, a signed epoch and outer blanks pass.
	if parsed.Version == "" || !isWord(text, "+-.:~") {
		return fmt.Errorf("%.80q is not a version: want [EPOCH:]UPSTREAM[-REVISION] in at most %d characters", text, maxNameLength)
	}
	return nil
}

// CleanPath returns the shortest spelling of a path within an archive, and
// refuses one that could lead out of it.
func CleanPath(text string) (string, error) {
	odd := func(r rune) bool { return r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r) }
	if len(text) > maxPathLength || path.IsAbs(text) || strings.ContainsFunc(text, odd) ||
		slices.Contains(strings.Split(text, "/"), "..") {
		return "", fmt.Errorf("%.80q is not a plain relative path within the archive, of at most %d bytes; "+
			"it is refused on purpose, since the archive's login must reach nothing else", text, maxPathLength)
	}
	return path.Clean(text), nil
}

func isFileName(name string) bool {
	return isWord(name, "+-.:~_%")
}

// isWord reports whether text is safe as a file name and as an argument.
func isWord(text, punctuation string) bool {
	return text != "" && len(text) <= maxNameLength && consistsOf(text[:1], "") && consistsOf(text, punctuation)
}

func consistsOf(text, punctuation string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune(punctuation, r)
	})
}

// Validate checks the syntax of every part of p, and the limits.
func (p Package) Validate() error {
	_, pathErr := CleanPath(p.Directory)
	for _, err := range []error{CheckName(p.Name), CheckVersion(p.Version), pathErr} {
		if err != nil {
			return err
		}
	}
	if len(p.Files) > MaxFiles {
		return errTooManyFiles
	}
	var total int64
	var controlFiles int
	seen := make(map[string]bool, len(p.Files))
	for _, file := range p.Files {
		if sum, err := digest.Parse(string(file.SHA256)); err != nil || sum != file.SHA256 {
			return fmt.Errorf("the file %.80q has no valid SHA-256 sum", file.Name)
		}
		switch {
		case !isFileName(file.Name):
			return fmt.Errorf("%.80q is not a plain file name", file.Name)
		case seen[file.Name]:
			return fmt.Errorf("the file %.80q is listed twice", file.Name)
		case file.Size < 0 || file.Size > MaxSize-total:
			return fmt.Errorf("the file %.80q takes the package past the limit of %d GiB", file.Name, MaxSize>>30)
		case strings.HasSuffix(file.Name, ".dsc"):
			controlFiles++
		}
		seen[file.Name] = true
		total += file.Size
	}
	switch {
	case controlFiles != 1:
		return fmt.Errorf("it has %d .dsc files; want exactly one", controlFiles)
	case len(p.Files) == 1:
		return errors.New("it has no file but its .dsc")
	case p.DSC().Size > MaxDSCSize:
		return errDSCTooLarge
	}
	return nil
}

var (
	errTooManyFiles = fmt.Errorf("it lists more than the limit of %d files", MaxFiles)
	errDSCTooLarge  = fmt.Errorf("the .dsc is larger than the limit of %d MiB", MaxDSCSize>>20)
)
