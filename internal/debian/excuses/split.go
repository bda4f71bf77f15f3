package excuses

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
)

// maxChunk is how much of a long line is read at a time.
const maxChunk = 4096

var (
	sourcesKey = regexp.MustCompile(`(?i)^["']?sources["']?\s*:`)
	anyKey     = regexp.MustCompile(`^["']?[\w-]+["']?[\s\pZ]*:([\s\pZ]|$)`)
	// openKey is a key whose value is on the lines below.
	openKey = regexp.MustCompile(`^[^:]*:\s*([&!]\S*\s*)*(#.*)?$`)
	// marker bounds a document, as the fence around one that was pasted does too.
	marker = regexp.MustCompile("^(---|[.]{3}|%.*|```\\w*)(\\s+|$)")
)

// role is what a piece is to its document.
type role int

const (
	// other is a key beside "sources", which may define anchors.
	other role = iota
	// item is one entry of the list, with its dash.
	item
	// sources is that key, with as much of its value as is not written with dashes.
	sources
	// whole is a document in braces, as JSON is, which cannot be cut by its lines.
	whole
)

// piece is some lines that are YAML by themselves. Its text ends just past maxItemSize.
type piece struct {
	role role
	line int
	text []byte
}

// splitter goes by indentation alone, and not by quotes, so that an unclosed one spoils only its own item.
type splitter struct {
	// root is the indentation of the document's keys, and dashes that of the list's items. Each is -1 until one is met.
	root, dashes int
	inList       bool
}

// split passes each piece of a stream to take, which must not keep its text.
func split(r io.Reader, take func(piece) error) error {
	s, current := splitter{root: -1}, piece{}
	chunks := bufio.NewScanner(r)
	chunks.Split(scanChunk)
	for number, startsLine := 1, true; chunks.Scan(); {
		text := bytes.TrimRight(chunks.Bytes(), "\r\n")
		endsLine := len(text) < len(chunks.Bytes())
		if startsLine {
			if found := marker.Find(text); found != nil {
				s, text = splitter{root: -1}, text[len(found):]
			}
			if next, begins := s.begins(text, current.role); begins {
				if err := take(current); err != nil {
					return err
				}
				current = piece{role: next, line: number, text: current.text[:0]}
			}
		}
		current.add(text)
		if endsLine {
			current.add([]byte("\n"))
			number++
		}
		startsLine = endsLine
	}
	if err := chunks.Err(); err != nil {
		return err
	}
	return take(current)
}

func (p *piece) add(text []byte) {
	if len(p.text) <= maxItemSize {
		p.text = append(p.text, text...)
	}
}

// begins reports whether a line is the first of a piece, and of which.
func (s *splitter) begins(line []byte, current role) (role, bool) {
	text := bytes.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	if s.root < 0 {
		if len(text) == 0 || text[0] == '#' || bytes.HasPrefix(text, []byte("//")) {
			return other, true
		}
		s.root = indent
		if text[0] == '{' {
			return whole, true
		}
	} else if current == whole {
		return whole, false
	}
	switch {
	case s.inList && isDash(text) && (s.dashes < 0 || indent <= s.dashes):
		s.dashes = indent
		return item, true
	case indent > s.root || !anyKey.Match(text):
		return current, false
	case sourcesKey.Match(text):
		s.inList, s.dashes = openKey.Match(text), -1
		return sources, true
	default:
		// A key with a value on its line has no list, so any dashes below it are still items.
		s.inList = s.inList && !openKey.Match(text)
		return other, true
	}
}

func isDash(text []byte) bool {
	return len(text) > 0 && text[0] == '-' && (len(text) == 1 || text[1] == ' ' || text[1] == '\t')
}

// scanChunk yields a line with its end, which is LF, CR LF or CR, or else a part of a long one.
func scanChunk(data []byte, atEOF bool) (advance int, chunk []byte, err error) {
	switch end := bytes.IndexAny(data[:min(len(data), maxChunk)], "\r\n"); {
	case len(data) == 0 || len(data) <= maxChunk && !atEOF:
		return 0, nil, nil
	case end < 0:
		advance = min(len(data), maxChunk)
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		advance = end + 2
	default:
		advance = end + 1
	}
	return advance, data[:advance], nil
}
