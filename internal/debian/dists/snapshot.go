package dists

import (
	"slices"
	"time"

	"lilygate/internal/digest"
)

// Snapshot is a verified state of a suite. A stored one keeps working without
// the network, for whatever is already in the blob store.
type Snapshot struct {
	Suite Suite `json:"suite"`
	// Codename is another of the suite's names where its Release file gives none. A flat repository may have none.
	Codename string `json:"codename"`
	// Date is that of the signature where the Release file gives none.
	Date time.Time `json:"date"`
	// Release names the verified Release text, without a signature.
	Release digest.Digest `json:"release"`
	// Signature names Release.gpg, for an archive that has no InRelease.
	Signature digest.Digest `json:"signature,omitempty"`
	// Components are those of the suite's that the archive has. A flat repository has one, with no name.
	Components []string  `json:"components"`
	Sources    []Index   `json:"sources,omitempty"`
	Base       *Snapshot `json:"base,omitempty"`
}

// Index is a Sources or Packages file in the blob store.
type Index struct {
	// Path is the file's name in the Release file; it tells the compression.
	Path   string        `json:"path"`
	SHA256 digest.Digest `json:"sha256"`
	// Content names the unpacked text if the Release file lists it, else the file.
	Content digest.Digest `json:"content"`
}

// SourcesDigest names the content of this suite's Sources indexes. While it
// stays the same, so does the answer of Client.Sources, and a poll can stop.
func (s *Snapshot) SourcesDigest() digest.Digest {
	return digest.Key(Contents(s.Sources)...)
}

// Blobs lists the files that s and its bases need in the blob store.
func (s *Snapshot) Blobs() []digest.Digest {
	var blobs []digest.Digest
	for _, snap := range s.Chain() {
		blobs = append(blobs, snap.Release)
		if snap.Signature != "" {
			blobs = append(blobs, snap.Signature)
		}
		for _, index := range snap.Sources {
			blobs = append(blobs, index.SHA256)
		}
	}
	return blobs
}

// Chain returns s and its bases, the lowest base first.
func (s *Snapshot) Chain() []*Snapshot {
	var chain []*Snapshot
	for ; s != nil; s = s.Base {
		chain = append(chain, s)
	}
	slices.Reverse(chain)
	return chain
}

// Of returns the snapshot in the chain that was read from the same place as suite.
func (s *Snapshot) Of(suite Suite) *Snapshot {
	for ; s != nil; s = s.Base {
		if s.Suite.Name == suite.Name && s.Suite.URI == suite.URI {
			return s
		}
	}
	return nil
}

// Contents names the text of each index.
func Contents(indexes []Index) []string {
	names := make([]string, len(indexes))
	for i, index := range indexes {
		names[i] = string(index.Content)
	}
	return names
}

// History says where to learn what a suite's packages were built with, and where to get that.
type History struct {
	// Buildinfo is the location of a .buildinfo, with {prefix}, {source}, {version} and {arch} to fill in.
	Buildinfo string `json:"buildinfo"`
	// Snapshot is the root of the archive as it was at {date}. It may be empty.
	Snapshot string `json:"snapshot,omitempty"`
}

// Veiled returns the snapshot without its addresses, which may hold passwords, and without its keys.
func (s *Snapshot) Veiled() *Snapshot {
	if s == nil {
		return nil
	}
	veiled := *s
	veiled.Suite, veiled.Base = Suite{Name: s.Suite.Name, URI: s.Veil()}, s.Base.Veiled()
	return &veiled
}

// Veil stands for the address in a veiled snapshot.
func (s *Snapshot) Veil() string {
	address, err := s.Suite.Locate("")
	if err != nil {
		return ""
	}
	return digest.Key(address.Redacted()).Short()
}
