package diff

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"lilygate/internal/model/change"
	"lilygate/internal/run/sandbox"
)

// maxLineLength is how much of a line an excerpt keeps.
const maxLineLength = 400

// Excerpt returns the text of lines of a source tree. It leaves out those that
// the tree does not have, which debug information is free to invent.
func Excerpt(ctx context.Context, host *sandbox.Host, tree sandbox.Layer, lines []change.Line) (map[change.Line]string, error) {
	return excerpter.Call(ctx, host, Trees{Newer: tree}.Spec(time.Minute), lines)
}

var excerpter = sandbox.Jailed("excerpt", func(lines []change.Line) (map[change.Line]string, error) {
	texts := map[change.Line]string{}
	slices.SortFunc(lines, change.Line.Compare)
	var file [][]byte
	for i, line := range lines {
		if i == 0 || line.File != lines[i-1].File {
			file = readLines(filepath.Join(NewDir, line.File))
		}
		if 1 <= line.Number && line.Number <= len(file) {
			texts[line] = clip(file[line.Number-1])
		}
	}
	return texts, nil
})

func readLines(path string) [][]byte {
	if !isSmallFile(path) {
		return nil
	}
	content, _ := os.ReadFile(path)
	return slices.Collect(bytes.Lines(content))
}

// clip says so where it cuts a line, since code can hide behind a long run of blanks.
func clip(line []byte) string {
	if line = bytes.TrimRight(line, "\r\n"); len(line) > maxLineLength {
		return fmt.Sprintf("%s [%d more bytes]", line[:maxLineLength], len(line)-maxLineLength)
	}
	return string(line)
}
