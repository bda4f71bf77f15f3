package diff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/sandbox"
)

type hunksRequest struct {
	Lines   []change.Line
	Context int
}

// Hunks returns the difference around some of NEW's lines, with so many rows of
// context on each side. Files come in the order of their first line.
func Hunks(ctx context.Context, host *sandbox.Host, trees Trees, lines []change.Line, context int) ([]report.Hunk, error) {
	if len(lines) == 0 {
		return nil, nil
	}
	hunks, err := hunker.Call(ctx, host, trees.Spec(timeout), hunksRequest{lines, context})
	if err != nil {
		return nil, fmt.Errorf("excerpt the difference: %w", err)
	}
	return hunks, nil
}

var hunker = sandbox.Jailed("hunks", func(request hunksRequest) ([]report.Hunk, error) {
	return request.from(context.Background(), OldDir, NewDir)
})

func (r hunksRequest) from(ctx context.Context, older, newer string) (hunks []report.Hunk, _ error) {
	var files []string
	wanted := map[string]map[int]bool{}
	for _, line := range r.Lines {
		if wanted[line.File] == nil {
			files, wanted[line.File] = append(files, line.File), map[int]bool{}
		}
		wanted[line.File][line.Number] = true
	}
	for _, file := range files {
		listing, err := merged(ctx, filepath.Join(older, file), filepath.Join(newer, file))
		if err != nil {
			return nil, fmt.Errorf("%q: %w", file, err)
		}
		for _, rows := range windows(listing, wanted[file], r.Context) {
			hunks = append(hunks, report.Hunk{File: file, Rows: rows})
		}
	}
	return hunks, nil
}

// merged lists every line of both files, each behind " ", "-" or "+".
func merged(ctx context.Context, oldPath, newPath string) ([]byte, error) {
	if !isSmallFile(newPath) {
		return nil, nil
	}
	if !isSmallFile(oldPath) {
		oldPath = os.DevNull
	}
	out, err := exec.CommandContext(ctx, "/usr/bin/diff", "--text", "--speed-large-files",
		"--unchanged-line-format= %l\n", "--old-line-format=-%l\n", "--new-line-format=+%l\n", oldPath, newPath).Output()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.ExitCode() == 1 {
		err = nil
	}
	return out, err
}

func isSmallFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxFileSize
}

// windows returns the runs of rows that lie within context of a wanted line of NEW.
func windows(listing []byte, wanted map[int]bool, context int) (runs [][]report.Row) {
	var (
		last report.Row
		// before holds the latest rows that are in no run, and apart says that more came between.
		before []report.Row
		apart  = true
		after  int
	)
	for line := range bytes.Lines(listing) {
		row := report.Row{Text: clip(line[1:])}
		if line[0] != '+' {
			last.Old, row.Old = last.Old+1, last.Old+1
		}
		if line[0] != '-' {
			last.New, row.New = last.New+1, last.New+1
		}
		switch {
		case row.New > 0 && wanted[row.New]:
			if apart {
				runs = append(runs, nil)
			}
			runs[len(runs)-1] = append(append(runs[len(runs)-1], before...), row)
			before, apart, after = nil, false, context
		case after > 0:
			runs[len(runs)-1], after = append(runs[len(runs)-1], row), after-1
		default:
			if before = append(before, row); len(before) > context {
				before, apart = slices.Delete(before, 0, 1), true
			}
		}
	}
	return runs
}
