// Package source owns the description of a Debian source package.
package source

import (
	"slices"
	"strings"

	"lilygate/internal/digest"
)

// Package is one version of a source package. Its files live in the blob store.
type Package struct {
	Name string `json:"name"`
	// Version is spelt as the package spells it, epoch included.
	Version string `json:"version"`
	// Directory is where an archive keeps the files; it is empty for a local .dsc.
	Directory string `json:"directory,omitempty"`
	// Files holds exactly one .dsc, and everything that it lists; or else a commit's tarball; or else only .debs.
	Files  []File  `json:"files"`
	Commit *Commit `json:"commit,omitempty"`
	// Unreadable says why the index's entry cannot be used. Files then holds only the sum of that entry.
	Unreadable string `json:"unreadable,omitempty"`
	// Extra is the index's Extra-Source-Only, which an uploader can set as well as an archive.
	Extra bool `json:"-"`
}

// File is one file of a source package. Its name has no directory part.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// SHA256 names it in the blob store. For one that is listed by SHA-512 alone, see [blob.Hash.Name].
	SHA256 digest.Digest `json:"sha256"`
}

// Digest names the package by its content, so that two uploads under one
// version number are told apart.
func (p Package) Digest() digest.Digest {
	parts := make([]string, len(p.Files))
	for i, file := range p.Files {
		parts[i] = string(file.SHA256)
	}
	slices.Sort(parts)
	return digest.Key(parts...)
}

// DSC returns the package's control file.
func (p Package) DSC() File {
	for _, file := range p.Files {
		if strings.HasSuffix(file.Name, ".dsc") {
			return file
		}
	}
	return File{}
}

// HasSource is false if only the binary packages are at hand.
func (p Package) HasSource() bool {
	return p.Commit != nil || p.Unreadable != "" || p.DSC().Name != ""
}

func (p Package) String() string {
	return p.Name + " " + p.Version
}
