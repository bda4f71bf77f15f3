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
	// Name is the name under dists/, and the one in messages and reports.
	Name string `json:"name"`
	// URI is the archive's root: http, https or file.
	URI string `json:"uri"`
	// Keyrings are the paths of binary or armored OpenPGP keyrings.
	Keyrings []string `json:"keyrings,omitempty"`
	// InlineKeys are armored keys that are trusted like those in Keyrings.
	InlineKeys string `json:"inline_keys,omitempty"`
	// Fingerprints, if there are any, narrow the trust to these keys.
	Fingerprints []string `json:"fingerprints,omitempty"`
	// Components are the parts to read; none means main.
	Components []string `json:"components,omitempty"`
	// SkipMissingComponents is for components borrowed from another suite:
	// bullseye lacks the non-free-firmware that a bookworm host lists.
	SkipMissingComponents bool `json:"skip_missing_components,omitempty"`
	CheckValidUntil       bool `json:"check_valid_until"`
	// Base is the suite that this one is an overlay on, if any.
	Base *Suite `json:"base,omitempty"`
}

// namePattern keeps suites and components safe in paths and in apt's sources.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9][\w.+~-]{0,99}(/[A-Za-z0-9][\w.+~-]{0,99}){0,3}$`)

func checkName(kind, name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%.80q is not the name of %s: want letters, digits and \"+-._~\"", name, kind)
	}
	return nil
}

func (s Suite) validate() error {
	depth := 0
	for suite := &s; suite != nil; suite = suite.Base {
		if depth++; depth > maxBases+1 {
			return fmt.Errorf("suite %s: it has more than %d bases; check that they form no loop", s.Name, maxBases)
		}
		if err := checkName("a suite", suite.Name); err != nil {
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
		// Not the whole error, which would repeat a password in the address.
		return nil, fmt.Errorf("its uri is malformed: %w", errors.Unwrap(err))
	}
	local := u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") && path.IsAbs(u.Path)
	remote := (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	if !local && !remote {
		return nil, fmt.Errorf("its uri %.200q is not supported: want http://HOST/PATH, https://HOST/PATH or file:///PATH", u.Redacted())
	}
	u.Path, u.RawPath = path.Join("/", u.Path, file), ""
	// Object stores read a bare plus sign as a space, so apt escapes it too.
	u.RawPath = strings.ReplaceAll(u.EscapedPath(), "+", "%2B")
	return u, nil
}

// dists returns the path from the archive's root to one of the suite's own files.
func (s Suite) dists(file string) string {
	return path.Join("dists", s.Name, file)
}

// mayChange tells the files that a caching proxy must check again.
func (s Suite) mayChange(file string) bool {
	return strings.HasPrefix(file, "dists/") && !strings.Contains(file, "/by-hash/")
}
