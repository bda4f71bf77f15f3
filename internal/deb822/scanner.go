package deb822

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"

	"lilygate/internal/digest"
)

// MaxStanzaSize bounds one stanza. The largest real ones, a Release file and
// the kernel's entry in Sources, are under 1 MiB.
const MaxStanzaSize = 16 << 20

const (
	bufferSize = 64 << 10
	// maxKeyLength cuts a key short; no package has a name this long.
	maxKeyLength = 512
)

// Scanner steps through the stanzas of a stream. It looks only at one key
// field until asked for more, which keeps a pass over an index quick and lets
// a caller step over malformed stanzas that it does not want.
type Scanner struct {
	in  *bufio.Reader
	key []byte

	text     []byte
	keys     []string
	tooLarge bool
	overflow hash.Hash // of what a stanza that is too large has beyond text
	first    int       // the line on which the stanza starts
	lines    int
	err      error
}

// NewScanner returns a scanner that notes the values of the field named key.
func NewScanner(r io.Reader, key string) *Scanner {
	return &Scanner{in: bufio.NewReaderSize(r, bufferSize), key: []byte(key), overflow: sha256.New()}
}

// Scan moves to the next stanza, and reports whether there is one.
func (s *Scanner) Scan() bool {
	s.text, s.keys, s.tooLarge, s.first = s.text[:0], s.keys[:0], false, 0
	s.overflow.Reset()
	for s.err == nil {
		line, whole := s.readLine()
		switch {
		case whole && isBlank(line):
			if s.first > 0 {
				return s.Err() == nil
			}
		case s.first == 0 && line[0] == '#':
			s.finishLine(whole, func([]byte) {})
		default:
			if s.first == 0 {
				s.first = s.lines
			}
			s.noteKey(line)
			s.keep(line)
			s.finishLine(whole, s.keep)
		}
	}
	return s.first > 0 && s.Err() == nil
}

// readLine returns the next line, or as much of it as the buffer holds.
func (s *Scanner) readLine() (line []byte, whole bool) {
	line, whole = s.readPart()
	if s.lines++; s.first == 0 {
		// Not only on the first line: an index may be several files joined.
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	}
	return line, whole
}

func (s *Scanner) readPart() (part []byte, last bool) {
	part, err := s.in.ReadSlice('\n')
	if err != nil && errors.Is(err, bufio.ErrBufferFull) {
		return part, false
	}
	s.err = err
	return part, true
}

func (s *Scanner) finishLine(done bool, use func([]byte)) {
	for !done {
		var part []byte
		part, done = s.readPart()
		use(part)
	}
}

func (s *Scanner) keep(part []byte) {
	s.tooLarge = s.tooLarge || len(s.text)+len(part) > MaxStanzaSize
	if s.tooLarge {
		s.overflow.Write(part)
	} else {
		s.text = append(s.text, part...)
	}
}

func (s *Scanner) noteKey(line []byte) {
	const caseBit = 'a' - 'A'
	n := len(s.key)
	if n == 0 || len(line) <= n || line[0]|caseBit != s.key[0]|caseBit || !bytes.EqualFold(line[:n], s.key) {
		return
	}
	if value, ok := bytes.CutPrefix(bytes.TrimLeft(line[n:], " \t"), []byte(":")); ok && len(s.keys) < MaxFields {
		value = bytes.Trim(value, blanks)
		s.keys = append(s.keys, string(value[:min(len(value), maxKeyLength)]))
	}
}

func isBlank(line []byte) bool {
	for _, c := range line {
		if c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return false
		}
	}
	return true
}

// Keys returns the values of the key field, valid until the next Scan. There
// are several where a lost blank line ran stanzas together.
func (s *Scanner) Keys() []string {
	return s.keys
}

// Peek returns the first line of each field with this name, even in a stanza that does not parse.
func (s *Scanner) Peek(name string) []string {
	other := Scanner{key: []byte(name)}
	for line := range bytes.Lines(s.text) {
		other.noteKey(line)
	}
	return other.keys
}

// Sum names the text of the stanza, however large it is.
func (s *Scanner) Sum() digest.Digest {
	return digest.Key(string(s.text), string(digest.Sum(s.overflow)))
}

// Line returns the number of the line on which the stanza starts.
func (s *Scanner) Line() int {
	return s.first
}

// Stanza parses the current stanza. Scanning can go on after an error.
func (s *Scanner) Stanza() (Stanza, error) {
	if s.tooLarge {
		return Stanza{}, fmt.Errorf("line %d: the stanza is larger than %d MiB", s.first, MaxStanzaSize>>20)
	}
	return parse(string(s.text), s.first)
}

// Err returns the read error that ended the scan, if any.
func (s *Scanner) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}
