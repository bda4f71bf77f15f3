package diff

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lilygate/internal/model/annotate"
	"lilygate/internal/model/report"
	"lilygate/internal/run/sandbox"
)

const (
	wholeContext = 3
	wholeTimeout = 5 * time.Minute
)

// allowance is how much of a difference is read. One file has its own, so that it cannot crowd out all others.
type allowance struct{ files, rows, rowsOfOne, bytes int }

var wholeAllowance = allowance{files: 5000, rows: 250_000, rowsOfOne: 125_000, bytes: 24 << 20}

// Whole is the text of a difference.
type Whole struct {
	Texts map[string]annotate.Text
	// Removed names the files that only OLD has.
	Removed []string
}

// ReadWhole returns the difference in each of some files, in their order, until its allowance is spent.
func ReadWhole(ctx context.Context, host *sandbox.Host, trees Trees, files []string) (Whole, error) {
	whole, err := wholeReader.Call(ctx, host, trees.Spec(wholeTimeout), files)
	if err != nil {
		return Whole{}, fmt.Errorf("read the whole difference: %w", err)
	}
	return whole, nil
}

var wholeReader = sandbox.Jailed("whole-diff", func(files []string) (Whole, error) {
	return wholeAllowance.read(context.Background(), OldDir, NewDir, files)
})

func (a allowance) read(ctx context.Context, older, newer string, files []string) (Whole, error) {
	whole := Whole{Texts: map[string]annotate.Text{}}
	for _, file := range files[:min(len(files), a.files)] {
		if a.rows <= 0 || a.bytes <= 0 {
			break
		}
		oldPath := filepath.Join(older, file)
		listing, err := merged(ctx, oldPath, filepath.Join(newer, file))
		if err != nil {
			return Whole{}, fmt.Errorf("%q: %w", file, err)
		}
		text := a.spend(listing)
		text.Added = !exists(oldPath)
		whole.Texts[file] = text
	}
	if !exists(older) {
		return whole, nil
	}
	before, err := list(older)
	whole.Removed = slices.DeleteFunc(before.files, func(file string) bool { return exists(filepath.Join(newer, file)) })
	return whole, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// spend returns the rows of a listing that are added or removed, with their context.
func (a *allowance) spend(listing []byte) (text annotate.Text) {
	var (
		last report.Row
		// before holds the latest rows that are in no hunk, and apart says that more came between.
		before      []report.Row
		apart       = true
		after, kept int
	)
	for line := range bytes.Lines(listing) {
		row, changed := report.Row{Text: clip(line[1:])}, line[0] != ' '
		if line[0] != '+' {
			last.Old, row.Old = last.Old+1, last.Old+1
		}
		if line[0] != '-' {
			last.New, row.New = last.New+1, last.New+1
		}
		if after--; changed {
			after = wholeContext
		}
		before = append(before, row)
		switch {
		case after < 0 && len(before) > wholeContext:
			before, apart = slices.Delete(before, 0, 1), true
			continue
		case after < 0:
			continue
		case changed && (kept >= a.rowsOfOne || a.rows <= 0 || a.bytes <= 0):
			text.Cut = true
			return text
		case apart:
			text.Hunks = append(text.Hunks, nil)
		}
		text.Hunks[len(text.Hunks)-1] = append(text.Hunks[len(text.Hunks)-1], before...)
		for _, row := range before {
			kept, a.rows, a.bytes = kept+1, a.rows-1, a.bytes-len(row.Text)
		}
		before, apart = before[:0], false
	}
	return text
}
