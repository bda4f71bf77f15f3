package watch

import (
	"bytes"
	"fmt"
	"os"

	"lilygate/internal/policy/attest"
)

// ReadKey reads the key that signs verdicts, or one that verifies them.
func ReadKey(path string, toSign bool) (attest.Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return attest.Key{}, fmt.Errorf("read a key for verdicts: %w", err)
	}
	key, err := attest.ParseKey(string(bytes.TrimPrefix(text, []byte("\ufeff"))))
	switch {
	case err != nil:
		return key, fmt.Errorf("key %s: %w", path, err)
	case toSign && !key.IsPrivate:
		return key, fmt.Errorf("key %s is a public one, and cannot sign; give [export] the private one", path)
	}
	return key, nil
}

func (s *Setup) verifyKeys() (errs []error) {
	if s.Export != nil {
		_, err := ReadKey(s.Export.Key, true)
		errs = append(errs, err)
	}
	for _, w := range s.Watches {
		if w.VerdictsKey != "" {
			_, err := ReadKey(w.VerdictsKey, false)
			errs = append(errs, err)
		}
	}
	return errs
}
