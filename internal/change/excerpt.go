package change

import (
	"bytes"
	"context"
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
	spec := sandbox.Spec{Mounts: []sandbox.Mount{{Layer: tree, At: "/new"}}, Limits: sandbox.Limits{Time: time.Minute}}
	return excerpter.Call(ctx, host, spec, lines)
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
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	content, _ := readSmall(path)
	for text := range bytes.Lines(content) {
		if number--; number == 0 {
			return string(bytes.TrimRight(text[:min(len(text), maxLineLength)], "\r\n")), true
		}
	}
	return "", false
}
