package fuzz

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lilygate/internal/digest"
)

// maxHarvest bounds the bytes that one run hands to the host, which holds them
// in memory. A day on a large parser keeps a tenth of it.
const maxHarvest = 1 << 30

// harvest finds the inputs that AFL++ has saved, each once.
type harvest struct {
	dir      string
	files    map[string]bool
	contents map[digest.Digest]bool
	size     int
	offered  int
	// listed is each directory's time of change when all its files were taken.
	listed map[string]time.Time
}

func newHarvest(dir string, seeds [][]byte) *harvest {
	h := &harvest{dir: dir, files: map[string]bool{}, contents: map[digest.Digest]bool{}, listed: map[string]time.Time{}}
	for _, seed := range seeds {
		h.contents[digest.Of(seed)] = true
	}
	return h
}

// offer puts inputs from elsewhere in a queue of their own, from which AFL++ takes them when it syncs.
func (h *harvest) offer(inputs [][]byte) error {
	dir := filepath.Join(h.dir, "offered", "queue")
	for _, input := range inputs {
		if sum := digest.Of(input); !h.contents[sum] {
			name := filepath.Join(dir, fmt.Sprintf("id:%06d", h.offered))
			h.contents[sum], h.files[name], h.offered = true, true, h.offered+1
			if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(name, input, 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}

// collect returns the new inputs, except those written to within settle.
func (h *harvest) collect(settle time.Duration) ([][]byte, error) {
	var inputs [][]byte
	for _, kind := range []string{"crashes", "hangs", "queue"} {
		dirs, _ := filepath.Glob(filepath.Join(h.dir, "*", kind))
		for _, dir := range dirs {
			info, err := os.Stat(dir)
			if err != nil || info.ModTime().Equal(h.listed[dir]) {
				continue
			}
			found, all := h.list(dir, settle)
			if inputs = append(inputs, found...); all && time.Since(info.ModTime()) > settle {
				h.listed[dir] = info.ModTime()
			}
		}
	}
	if h.size > maxHarvest {
		return nil, fmt.Errorf("AFL++ kept more than %d MiB of inputs", maxHarvest>>20)
	}
	return inputs, nil
}

func (h *harvest) list(dir string, settle time.Duration) (inputs [][]byte, all bool) {
	entries, err := os.ReadDir(dir)
	all = err == nil
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if h.size > maxHarvest {
			return inputs, false
		}
		if h.files[path] || !strings.HasPrefix(entry.Name(), "id") {
			continue
		}
		// The time is read after the content, so a rewrite in between shows.
		input, readErr := os.ReadFile(path)
		info, err := entry.Info()
		if readErr != nil || err != nil || time.Since(info.ModTime()) < settle {
			all = false
			continue
		}
		if h.files[path] = true; h.isNew(input) {
			inputs = append(inputs, input)
		}
	}
	return inputs, all
}

// isNew is true of an input only once.
func (h *harvest) isNew(input []byte) bool {
	sum := digest.Of(input)
	if h.contents[sum] {
		return false
	}
	h.contents[sum], h.size = true, h.size+len(input)
	return true
}
