package buildlog

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"
)

// Stored is a Record, packed.
type Stored []byte

// Store packs a record.
func (r Record) Store() (Stored, error) {
	var packed bytes.Buffer
	packer := s2.NewWriter(&packed, s2.WriterConcurrency(1))
	err := errors.Join(gob.NewEncoder(packer).Encode(r), packer.Close())
	return packed.Bytes(), err
}

// Open unpacks a record.
func (s Stored) Open() (r Record, err error) {
	if err := gob.NewDecoder(s2.NewReader(bytes.NewReader(s))).Decode(&r); err != nil {
		return Record{}, fmt.Errorf("read what the build did: %w; lilygate gc frees cached builds", err)
	}
	return r, nil
}
