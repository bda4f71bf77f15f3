package change

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"lilygate/internal/sandbox"
)

// maxLineLength is how much of a line an excerpt keeps.
const maxLineLength = 400

// Line is a line of a file, which is named relative to the source tree.
type Line struct {
	File   string
	Number int
}

// Excerpt returns the text of lines of a source tree. It leaves out those that
// the tree does not have, which debug information is free to invent.
func Excerpt(ctx context.Context, host *sandbox.Host, tree sandbox.Layer, lines []Line) (map[Line]string, error) {
	return excerpter.Call(ctx, host, Trees{Newer: tree}.spec(time.Minute), lines)
}

var excerpter = sandbox.NewFunc("excerpt", func(in *sandbox.Inside, lines []Line) (map[Line]string, error) {
	texts := map[Line]string{}
	return texts, in.Enter(func(*sandbox.Jail) error {
		for _, line := range lines {
			if text, found := readLine(filepath.Join(newDir, line.File), line.Number); found {
				texts[line] = text
			}
		}
		return nil
	})
})

func readLine(path string, number int) (string, bool) {
	if !isSmallFile(path) {
		return "", false
	}
	content, _ := os.ReadFile(path)
	for text := range bytes.Lines(content) {
		if number--; number == 0 {
			return clip(text), true
		}
	}
	return "", false
}

// clip says so where it cuts a line, since code can hide behind a long run of blanks.
func clip(line []byte) string {
	if line = bytes.TrimRight(line, "\r\n"); len(line) > maxLineLength {
		return fmt.Sprintf("%s [%d more bytes]", line[:maxLineLength], len(line)-maxLineLength)
	}
	return string(line)
}
