package excuses

import (
	"context"
	"fmt"
	"io"
)

// ReadExcuses is [Load] for a reader.
func ReadExcuses(r io.Reader) ([]Candidate, error) {
	found, _, err := read(context.Background(), r)
	if err != nil {
		return nil, fmt.Errorf("britney's excuses: %w", err)
	}
	return found.candidates, nil
}
