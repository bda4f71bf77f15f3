package blob

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"math"

	"lilygate/internal/digest"
)

// Hash is a kind of sum that can name a file, spelt as in a Release file.
type Hash string

// The sums that apt trusts.
const (
	SHA256 Hash = "SHA256"
	SHA512 Hash = "SHA512"
)

// Hashes lists them. Where an archive gives several for a file, the first names it.
var Hashes = []Hash{SHA256, SHA512}

// Name returns the name in the store of the file with the given sum.
//
// A SHA-512 sum gives its first half, which is as hard to forge as a SHA-256
// sum. An upload is held and queued before any of it is downloaded, so the name
// must follow from the index alone.
func (h Hash) Name(sum string) (digest.Digest, error) {
	if h == SHA256 {
		return digest.Parse(sum)
	}
	raw, err := hex.DecodeString(sum)
	if err != nil || len(raw) != sha512.Size {
		return "", fmt.Errorf("%.160q is not a SHA-512 sum: want 128 hexadecimal digits", sum)
	}
	return nameOf(raw), nil
}

func nameOf(sum []byte) digest.Digest {
	return digest.Digest(hex.EncodeToString(sum[:sha256.Size]))
}

// checkName returns ErrMismatch unless one of the hashes gives content that name.
func checkName(content io.ReaderAt, name digest.Digest, hashes ...hash.Hash) error {
	for _, h := range hashes {
		if _, err := io.Copy(h, io.NewSectionReader(content, 0, math.MaxInt64)); err != nil {
			return err
		}
		if nameOf(h.Sum(nil)) == name {
			return nil
		}
	}
	return ErrMismatch
}

// VerifyAs reads the file named d, and returns ErrMismatch unless other is a name for the same content.
func (s *Store) VerifyAs(d, other digest.Digest) error {
	file, err := s.Open(d)
	if err != nil {
		return err
	}
	defer file.Close()
	return checkName(file, other, sha256.New(), sha512.New())
}
