// Package digest owns the SHA-256 names by which lilygate knows content.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
)

// Digest is a SHA-256 sum in lower-case hexadecimal.
type Digest string

const shortLength = 12

// Of returns the digest of data.
func Of(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// Sum returns the digest of what was written to the SHA-256 hash h.
func Sum(h hash.Hash) Digest {
	return Digest(hex.EncodeToString(h.Sum(nil)))
}

// Key names a sequence of strings. Each is prefixed by its length, so two
// sequences share a key only if they are equal.
func Key(parts ...string) Digest {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		h.Write([]byte(part))
	}
	return Sum(h)
}

// Parse reads a digest in either letter case.
func Parse(text string) (Digest, error) {
	if raw, err := hex.DecodeString(text); err != nil || len(raw) != sha256.Size {
		return "", fmt.Errorf("%.80q is not a SHA-256 sum: want 64 hexadecimal digits", text)
	}
	return Digest(strings.ToLower(text)), nil
}

// Check refuses a digest that came from outside, and is not as [Parse] would give it.
func (d Digest) Check() error {
	if sum, err := Parse(string(d)); err != nil || sum != d {
		return fmt.Errorf("%.80q is not a SHA-256 sum in lower case", d)
	}
	return nil
}

// Short returns enough of the digest for a person to tell it from others.
func (d Digest) Short() string {
	return string(d[:min(len(d), shortLength)])
}
