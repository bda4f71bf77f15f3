package blob

import (
	"bytes"
	"encoding/json"
	"io"
	"os"

	"lilygate/internal/digest"
)

// PutJSON stores a value.
func (s *Store) PutJSON(value any) (digest.Digest, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	d, _, err := s.Put(bytes.NewReader(text), int64(len(text)))
	return d, err
}

// ReadJSON reads what PutJSON stored.
func (s *Store) ReadJSON(d digest.Digest, into any) error {
	text, err := os.ReadFile(s.Path(d))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// Tail returns the whole lines in the last so many bytes of a file, or "" if it is gone.
func (s *Store) Tail(d digest.Digest, size int64) string {
	file, err := s.Open(d)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, tooShort := file.Seek(-size, io.SeekEnd)
	end, _ := io.ReadAll(file)
	if _, whole, _ := bytes.Cut(end, []byte("\n")); tooShort == nil && len(whole) > 0 {
		return string(whole)
	}
	return string(end)
}
