package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"lilygate/internal/state/journal"
	"lilygate/internal/tomlfile"
)

// Control says where commands reach the daemon, and who may give them. Root and
// the daemon's own user always may.
type Control struct {
	Socket string
	// Operators names a group that may give any command, and Submitters one that may enqueue.
	Operators, Submitters string
}

// Log says how the daemon logs.
type Log struct {
	Format journal.Format
	Level  zerolog.Level
}

type fileControl struct {
	Socket     *string `toml:"socket"`
	Operators  string  `toml:"operators"`
	Submitters string  `toml:"submitters"`
}

type fileLog struct {
	Format string `toml:"format"`
	Level  string `toml:"level"`
}

func (c *checker) control(at tomlfile.Place, given fileControl, stateDir string) Control {
	return Control{
		Socket:     c.path(at.At("socket"), given.Socket, filepath.Join(stateDir, "control.sock")),
		Operators:  strings.TrimSpace(given.Operators),
		Submitters: strings.TrimSpace(given.Submitters),
	}
}

func (c *checker) log(at tomlfile.Place, given fileLog) Log {
	level, _ := zerolog.ParseLevel(c.choice(at.At("level"), given.Level, "info", "debug", "warn", "error"))
	return Log{
		Format: journal.Format(c.choice(at.At("format"), given.Format, string(journal.Auto), string(journal.Native), string(journal.Text), string(journal.JSON))),
		Level:  level,
	}
}

// choice returns the given word, or by default the first.
func (c *checker) choice(at tomlfile.Place, given string, words ...string) string {
	word := cmp.Or(strings.ToLower(strings.TrimSpace(given)), words[0])
	if !slices.Contains(words, word) {
		c.refuse(at, "%.80q is unknown; choose from %s", given, strings.Join(words, ", "))
	}
	return word
}
