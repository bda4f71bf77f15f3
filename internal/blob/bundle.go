package blob

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"

	"lilygate/internal/digest"
)

// A worker may have written a bundle, so what one unpacks to is limited.
const (
	maxBundle = 32 << 20
	maxEntry  = 8 << 20
)

// PutBundle stores named values as one file, from which each can be read without the rest. That is a ZIP archive of JSON.
func (s *Store) PutBundle(entries iter.Seq2[string, any]) (digest.Digest, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, value := range entries {
		entry, err := archive.Create(name)
		if err == nil {
			err = json.NewEncoder(entry).Encode(value)
		}
		if err != nil {
			return "", fmt.Errorf("pack %s: %w", name, err)
		}
	}
	if err := archive.Close(); err != nil {
		return "", err
	}
	d, _, err := s.Put(&packed, maxBundle)
	return d, err
}

// Bundle is what PutBundle stored.
type Bundle struct {
	io.Closer
	entries []*zip.File
}

// OpenBundle opens one for reading.
func (s *Store) OpenBundle(d digest.Digest) (*Bundle, error) {
	if info, err := os.Stat(s.Path(d)); err == nil && info.Size() > maxBundle {
		return nil, ErrTooLarge
	}
	archive, err := zip.OpenReader(s.Path(d))
	if err != nil {
		return nil, err
	}
	return &Bundle{archive, archive.File}, nil
}

// Read decodes one value.
func (b *Bundle) Read(name string, into any) error {
	i := slices.IndexFunc(b.entries, func(f *zip.File) bool { return f.Name == name })
	if i < 0 {
		return fs.ErrNotExist
	}
	// archive/zip holds an entry to the size that it states.
	if b.entries[i].UncompressedSize64 > maxEntry {
		return ErrTooLarge
	}
	entry, err := b.entries[i].Open()
	if err != nil {
		return err
	}
	defer entry.Close()
	return json.NewDecoder(entry).Decode(into)
}
