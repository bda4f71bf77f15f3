package scriptlog

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"

	"lilygate/internal/digest"
)

// maxContent is the largest file that is read. A larger one counts as changed if its time has.
const maxContent = 32 << 20

// state is a file at one moment.
type state struct {
	File
	// content differs if the file's does.
	content string
	text    string
	isText  bool
}

// Content reads a regular file. A script may have put a pipe or a device in its place.
func Content(name string) ([]byte, bool) {
	file, err := os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxContent {
		return nil, false
	}
	data, err := io.ReadAll(io.LimitReader(file, maxContent))
	return data, err == nil
}

// look reads the content only if asked to look closely.
func look(name string, closely bool) (s state) {
	var stat unix.Stat_t
	if unix.Lstat(name, &stat) != nil {
		return s
	}
	s.File = File{Mode: stat.Mode, UID: stat.Uid, GID: stat.Gid}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		s.content, _ = os.Readlink(name)
		s.Target, _ = securejoin.SecureJoin("/", name) // A loop leads nowhere.
		s.IsDangling = unix.Lstat(s.Target, &stat) != nil
	case unix.S_IFREG:
		s.content = fmt.Sprint(stat.Size, stat.Mtim)
		if closely {
			s.read(name)
		}
	}
	return s
}

func (s *state) read(name string) {
	data, ok := Content(name)
	if !ok {
		return
	}
	s.content = string(digest.Of(data))
	if s.isText = !bytes.HasPrefix(data, []byte("\x7fELF")); s.isText {
		s.text = string(data)
	}
}

// verb says how a file came from one state to another. It is empty if nothing changed.
func verb(before, after state) Verb {
	switch {
	case !after.Exists() && before.Exists():
		return Remove
	case before.content != after.content || before.Mode&unix.S_IFMT != after.Mode&unix.S_IFMT:
		return Write
	case before.Mode != after.Mode || before.UID != after.UID || before.GID != after.GID:
		return Permit
	default:
		return ""
	}
}

// linesBeyond returns the lines of a text that another lacks.
func linesBeyond(text, other string) (beyond []string) {
	known := map[string]bool{}
	for line := range strings.Lines(other) {
		known[strings.TrimSuffix(line, "\n")] = true
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(line, "\n"); !known[line] {
			known[line], beyond = true, append(beyond, line)
		}
	}
	return beyond
}
