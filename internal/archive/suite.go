package archive

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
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
	CheckValidUntil       bool `json:"check_valid_until"`
	// Base is the suite that this one is an overlay on, if any.
	Base *Suite `json:"base,omitempty"`
}

// String names the suite in a message. Most flat repositories are called "./", so those come with their address.
func (s Suite) String() string {
	if address, err := s.locate(""); err == nil && isFlat(s.Name) {
		return s.Name + " of " + withoutLogin(address)
	}
	return s.Name
}

const nameSegment = `\w[\w.+~:@=-]*`

// namePattern keeps suites and components safe in paths and in apt's sources.
var namePattern = regexp.MustCompile(`^` + nameSegment + `(/` + nameSegment + `)*$`)

func checkName(kind, name string) error {
	if len(name) > maxNameLength || !namePattern.MatchString(name) {
		return fmt.Errorf("%.80q is not the name of %s: want at most %d letters, digits and \"+-._~:@=/\"",
			name, kind, maxNameLength)
	}
	return nil
}

func checkSuiteName(name string) error {
	if len(name) <= maxNameLength && flatPattern.MatchString(name) {
		return nil
	}
	return checkName("a suite", name)
}

func (s Suite) validate() error {
	depth := 0
	for suite := &s; suite != nil; suite = suite.Base {
		if depth++; depth > maxBases+1 {
			return fmt.Errorf("suite %s: it has more than %d bases; check that they form no loop", s.Name, maxBases)
		}
		if err := checkSuiteName(suite.Name); err != nil {
			return err
		}
		for _, component := range suite.Components {
			if err := checkName("a component", component); err != nil {
				return fmt.Errorf("suite %s: %w", suite.Name, err)
			}
		}
	}
	return nil
}

// locate returns the address of a file, given its path from the archive's root.
func (s Suite) locate(file string) (*url.URL, error) {
	u, err := url.Parse(s.URI)
	if err != nil {
		return nil, fmt.Errorf("its uri %w", errMalformedURL)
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

// file returns the path from the archive's root to one of the suite's own files.
func (s Suite) file(name string) string {
	if isFlat(s.Name) {
		return path.Join(".", s.Name, name)
	}
	return path.Join("dists", s.Name, name)
}

// index returns the name that the Release file has for Sources or Packages.
func (s Suite) index(component, folder, name string) string {
	if isFlat(s.Name) {
		return name
	}
	return path.Join(component, folder, name)
}

// mayChange tells the files that a caching proxy must check again. Those under
// dists/ change in place, and those in a pool do not. A flat repository has no
// pool, and may build a file again under its old name.
func (s Suite) mayChange(file string) bool {
	return (isFlat(s.Name) || strings.HasPrefix(file, "dists/")) && !strings.Contains("/"+file, "/by-hash/")
}
