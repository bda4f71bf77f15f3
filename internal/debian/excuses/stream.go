package excuses

import (
	"bufio"
	"bytes"
	"io"
)

// maxLookahead is how much of a line decides what kind of line it is.
const maxLookahead = 512

// stream is text that is being cut into pieces. All line ends read as "\n", and
// a read error reads as the end, to be asked for afterwards.
type stream struct {
	in  *bufio.Reader
	err error
	// line is the number of line ends passed.
	line int
	// piece is the text taken since the last cut, up to just past maxItemSize.
	piece []byte
	start int
}

func newStream(r io.Reader) *stream {
	s := &stream{}
	s.in = bufio.NewReaderSize(readerFunc(func(p []byte) (n int, err error) {
		if s.err == nil {
			n, s.err = r.Read(p)
		}
		return n, s.err
	}), 64<<10)
	return s
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) {
	return f(p)
}

// peek returns the start of what is left of the line.
func (s *stream) peek() (head []byte, more bool) {
	head, _ = s.in.Peek(maxLookahead)
	more = len(head) > 0
	for _, end := range []byte("\n\r") {
		if i := bytes.IndexByte(head, end); i >= 0 {
			head = head[:i]
		}
	}
	return head, more
}

// next returns the next byte without taking it.
func (s *stream) next() (byte, bool) {
	head, err := s.in.Peek(1)
	if err != nil {
		return 0, false
	}
	return head[0], true
}

// take adds one byte to the piece.
func (s *stream) take() (byte, bool) {
	c, err := s.in.ReadByte()
	if err != nil {
		return 0, false
	}
	if c == '\r' {
		if following, _ := s.next(); following == '\n' {
			return s.take()
		}
		c = '\n'
	}
	if c == '\n' {
		s.line++
	}
	if len(s.piece) <= maxItemSize {
		s.piece = append(s.piece, c)
	}
	return c, true
}

func (s *stream) takeBytes(n int) {
	for range n {
		s.take()
	}
}

func (s *stream) takeLine() {
	for {
		if c, ok := s.take(); !ok || c == '\n' {
			return
		}
	}
}

// skipBlanks drops blanks, line ends and comments, and returns the next byte.
func (s *stream) skipBlanks() (byte, bool) {
	defer s.cut()
	for {
		switch c, ok := s.next(); c {
		case ' ', '\t', '\r', '\n':
			s.take()
		case '#':
			s.takeLine()
		default:
			return c, ok
		}
	}
}

// cut returns the piece, valid until the next take, and the line of its start.
func (s *stream) cut() (piece []byte, line int) {
	piece, line = s.piece, s.start+1
	s.piece, s.start = s.piece[:0], s.line
	return piece, line
}
