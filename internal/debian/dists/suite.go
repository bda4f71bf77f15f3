// Package dists owns the description of an archive's suite, and of a verified state of it. It is pure.
package dists

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
)

// Limits, with the largest real values known.
const (
	maxNameLength = 512 // Of a suite or a component; 40
	MaxBases      = 8   // under one overlay; 2
)

// Suite says where a suite is and whom to trust.
type Suite struct {
	// Name is the name under dists/, and the one in reports. One that ends in a
	// slash is the directory of a flat repository, from URI.
	Name string `json:"name"`
	// URI is the archive's root: http, https or file.
	URI string `json:"uri"`
	// Keyrings are the paths of binary or armored OpenPGP keyrings.
	Keyrings []string `json:"keyrings,omitempty"`
	// InlineKeys are armored keys that are trusted like those in Keyrings.
	InlineKeys string `json:"inline_keys,omitempty"`
	// Fingerprints, if there are any, narrow the trust to these keys.
	Fingerprints []string `json:"fingerprints,omitempty"`
	// Components are the parts to read; none means main. A flat repository has none.
	Components []string `json:"components,omitempty"`
	// SkipMissingComponents is for components borrowed from another suite:
	// bullseye lacks the non-free-firmware that a bookworm host lists.
	SkipMissingComponents bool `json:"skip_missing_components,omitempty"`
	// BinariesSuffice bears with a mirror that carries no sources.
	BinariesSuffice bool `json:"-"`
	CheckValidUntil bool `json:"check_valid_until"`
	// Base is the suite that this one is an overlay on, if any.
	Base *Suite `json:"base,omitempty"`
}

// String names the suite in a message. Most flat repositories are called "./", so those come with their address.
func (s Suite) String() string {
	if address, err := s.Locate(""); err == nil && IsFlat(s.Name) {
		return s.Name + " of " + WithoutLogin(address)
	}
	return s.Name
}

const nameSegment = `\w[\w.+~:@=-]*`

// namePattern keeps suites and components safe in paths and in apt's sources.
var namePattern = regexp.MustCompile(`^` + nameSegment + `(/` + nameSegment + `)*$`)

// CheckWord refuses a name that is not safe in paths and in apt's sources. kind says what it names.
func CheckWord(kind, name string) error {
	if len(name) > maxNameLength || !namePattern.MatchString(name) {
		return fmt.Errorf("%.80q is not the name of %s: want at most %d letters, digits and \"+-._~:@=/\"",
			name, kind, maxNameLength)
	}
	return nil
}

// CheckName refuses what cannot be the name of a suite.
func CheckName(name string) error {
	if len(name) <= maxNameLength && flatPattern.MatchString(name) {
		return nil
	}
	return CheckWord("a suite", name)
}

// Validate checks the names of the suite, its components and its bases.
func (s Suite) Validate() error {
	depth := 0
	for suite := &s; suite != nil; suite = suite.Base {
		if depth++; depth > MaxBases+1 {
			return fmt.Errorf("suite %s: it has more than %d bases; check that they form no loop", s.Name, MaxBases)
		}
		if err := CheckName(suite.Name); err != nil {
			return err
		}
		for _, component := range suite.Components {
			if err := CheckWord("a component", component); err != nil {
				return fmt.Errorf("suite %s: %w", suite.Name, err)
			}
		}
	}
	return nil
}

// Locate returns the address of a file, given its path from the archive's root.
func (s Suite) Locate(file string) (*url.URL, error) {
	u, err := url.Parse(s.URI)
	if err != nil {
		return nil, fmt.Errorf("its uri %w", ErrMalformedURL)
	}
	local := u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") && path.IsAbs(u.Path)
	remote := (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	if !local && !remote {
		return nil, errors.New("its kind of uri is not supported: want http://HOST/PATH, https://HOST/PATH or file:///PATH")
	}
	u.Path, u.RawPath = path.Join("/", u.Path, file), ""
	// Object stores read a bare plus sign as a space, so apt escapes it too.
	u.RawPath = strings.ReplaceAll(u.EscapedPath(), "+", "%2B")
	return u, nil
}

// File returns the path from the archive's root to one of the suite's own files.
func (s Suite) File(name string) string {
	if IsFlat(s.Name) {
		return path.Join(".", s.Name, name)
	}
	return path.Join("dists", s.Name, name)
}

// Index returns the name that the Release file has for Sources or Packages.
func (s Suite) Index(component, folder, name string) string {
	if IsFlat(s.Name) {
		return name
	}
	return path.Join(component, folder, name)
}

// MayChange tells the files that a caching proxy must check again. Those under
// dists/ change in place, and those in a pool do not. A flat repository has no
// pool, and may build a file again under its old name.
func (s Suite) MayChange(file string) bool {
	return (IsFlat(s.Name) || strings.HasPrefix(file, "dists/")) && !strings.Contains("/"+file, "/by-hash/")
}

// flatPattern matches "/", "./" and "dir/", and nothing that leads out of the archive.
var flatPattern = regexp.MustCompile(`^(/|\./|(\./)?(` + nameSegment + `/)+)$`)

// IsFlat tells a flat repository by the slash that ends its name, as sources.list does.
func IsFlat(name string) bool {
	return strings.HasSuffix(name, "/")
}

// WithoutLogin returns an address for a message. [url.URL.Redacted] would keep the user name.
func WithoutLogin(address *url.URL) string {
	bare := *address
	bare.User = nil
	return bare.String()
}

// ErrMalformedURL stands in for the parser's error, which quotes what it trips on, be that a password.
var ErrMalformedURL = errors.New("is malformed; in a login, write each sign as %XX, or move it to apt's auth.conf")
