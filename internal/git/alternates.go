package git

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Limits on what a repository borrows from. git follows a chain six deep.
const (
	maxAlternates     = 64
	maxAlternatesSize = 1 << 20 // of one objects/info/alternates
)

// alternates is what a repository borrows objects from, as a clone with --shared or --reference does.
type alternates struct {
	dirs []string
	// lost is the first that cannot be read. As for git, that matters only when an object is missing.
	lost error
	// tooMany is set if dirs is cut short.
	tooMany error
}

// findAlternates follows objects/info/alternates from one object directory to the next.
func findAlternates(objects string) (found alternates) {
	if resolved, err := filepath.EvalSymlinks(objects); err == nil {
		objects = resolved
	}
	dirs := []string{objects}
	for i := 0; i < len(dirs); i++ {
		text, err := readAlternates(dirs[i])
		found.lose(err)
		for _, named := range parseAlternates(text) {
			if !filepath.IsAbs(named) {
				named = dirs[i] + "/" + named
			}
			dir, err := filepath.EvalSymlinks(named)
			found.lose(err)
			if err != nil || slices.Contains(dirs, dir) {
				continue
			}
			if len(dirs) > maxAlternates {
				found.tooMany = fmt.Errorf(`%s borrows from more than the limit of %d repositories; `+
					`clone it with --dissociate`, objects, maxAlternates)
				break
			}
			dirs = append(dirs, dir)
		}
	}
	found.dirs = dirs[1:]
	return found
}

func (a *alternates) lose(cause error) {
	if a.lost == nil && cause != nil {
		a.lost = fmt.Errorf("it borrows objects through objects/info/alternates (%.300s); "+
			"put that repository in place, or clone with --dissociate", cause.Error())
	}
}

func readAlternates(objects string) (string, error) {
	path := filepath.Join(objects, "info/alternates")
	info, err := os.Stat(path)
	switch {
	case os.IsNotExist(err):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > maxAlternatesSize:
		return "", fmt.Errorf("%s is not a regular file of at most %d MiB", path, maxAlternatesSize>>20)
	}
	text, err := os.ReadFile(path)
	return string(text), err
}

// parseAlternates returns the paths in the file, which may be quoted as in C.
func parseAlternates(text string) (paths []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if unquoted, err := strconv.Unquote(line); err == nil && line[0] == '"' {
			line = unquoted
		}
		if line != "" {
			paths = append(paths, line)
		}
	}
	return paths
}
