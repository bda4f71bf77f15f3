package blob

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"time"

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

// Derived returns what derive makes of other files, and keeps it under a key that names those. It may be evicted at any time.
func (s *Store) Derived(key digest.Digest, derive func() ([]byte, error)) ([]byte, error) {
	path := s.Path(key) + ".derived"
	if data, err := os.ReadFile(path); err == nil {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // At worst it is derived again.
		return data, nil
	}
	data, err := derive()
	if err != nil {
		return nil, err
	}
	tmp, err := os.CreateTemp(s.dir, "incoming-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(tmp.Name())
	defer tmp.Close()
	if _, err := tmp.Write(data); err != nil {
		return nil, err
	}
	return data, s.publish(tmp, path)
}
