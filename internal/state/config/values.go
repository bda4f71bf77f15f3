package config

import (
	"path/filepath"
	"strings"
	"time"

	"lilygate/internal/tomlfile"
)

// checker turns written values into usable ones, and collects the problems.
// A nil pointer stands for a key that the file leaves out.
type checker struct {
	// dir holds the file.
	dir string
	// suiteNames maps each suite's name in lower case to its table's spelling.
	suiteNames map[string]string
	// gateKeys maps each of the gate's files to the key that names it.
	gateKeys map[string]string
	problems []error
}

func (c *checker) refuse(at tomlfile.Place, format string, args ...any) {
	c.problems = append(c.problems, at.Errorf(format, args...))
}

func (c *checker) path(at tomlfile.Place, given *string, otherwise string) string {
	if given == nil {
		return otherwise
	}
	path := strings.TrimSpace(*given)
	switch {
	case path == "":
		c.refuse(at, "empty; give a path, or remove the key")
	case path[0] == '~' || path[0] == '$':
		c.refuse(at, "%.80q is not expanded, as no shell reads this file; write the path in full", path)
	case !filepath.IsAbs(path):
		path = filepath.Join(c.dir, path)
	}
	return filepath.Clean(path)
}

func (c *checker) duration(at tomlfile.Place, given *string, otherwise time.Duration) time.Duration {
	if given == nil {
		return otherwise
	}
	d, err := time.ParseDuration(spacedUnits.Replace(strings.ToLower(strings.TrimSpace(*given))))
	if err != nil {
		c.refuse(at, `%.80q is not a duration; write one such as "90s", "15m" or "2h30m"`, *given)
	} else if d < MinDuration || d > MaxDuration {
		c.refuse(at, "%s is out of range; choose from %s to %.0fh", d, MinDuration, MaxDuration.Hours())
	}
	return d
}

// spacedUnits lets "2 h 30 m" through, but not "1 5m".
var spacedUnits = strings.NewReplacer(" h ", "h", " m ", "m", " h", "h", " m", "m", " s", "s", "h ", "h", "m ", "m")

func (c *checker) cores(at tomlfile.Place, given int) int {
	if given < 0 || given > MaxCores {
		c.refuse(at, "%d is out of range; choose from 1 to %d, or 0 for all", given, MaxCores)
	}
	return given
}
