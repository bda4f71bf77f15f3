package excuses

import (
	"bytes"
	"errors"
	"io"
	"regexp"
)

var (
	errNoSources = errors.New("it has no list named \"sources\"; name britney's excuses.yaml, not its HTML page")

	sourcesKey = regexp.MustCompile(`(?i)^[ \t]*["']?sources["']?[ \t]*:[ \t]*([&!]\S*[ \t]*)*`)
	anyKey     = regexp.MustCompile(`^[ \t]*["']?[\w-]+["']?[ \t]*:(\s|$)`)
	// openKey is a key whose value is on the lines below.
	openKey = regexp.MustCompile(`^[^:]*:\s*([&!]\S*\s*)*(#.*)?$`)
	// marker bounds a document, as the fence around one that was pasted does too.
	marker = regexp.MustCompile("^(---|[.]{3}|%.*|```\\w*)(\\s+|$)")
)

// splitter cuts YAML into the items of its "sources" list.
type splitter struct {
	*stream
	to *listing
	// root is the indentation of the document's keys, and dashes that of the
	// list's items. Each is -1 until one is met.
	root, dashes int
	inSources    bool
	sawSources   bool
}

func split(r io.Reader, to *listing) error {
	s := &splitter{stream: newStream(r), to: to, root: -1, dashes: -1}
	err := s.document()
	switch {
	case s.err != nil && !errors.Is(s.err, io.EOF):
		return s.err
	case err == nil && !s.sawSources:
		return errNoSources
	}
	return err
}

// document goes by indentation alone, and not by quotes, so that an unclosed
// one spoils only its own item.
func (s *splitter) document() error {
	for {
		s.cut()
		head, more := s.peek()
		if !more {
			return nil
		}
		indent, text := indentation(head)
		var err error
		switch {
		case len(text) == 0 || text[0] == '#' || bytes.HasPrefix(text, []byte("//")):
			s.takeLine()
		case marker.Match(head):
			s.takeBytes(len(marker.Find(head)))
			s.root, s.inSources = -1, false
		case s.root < 0 && text[0] == '{':
			err = s.flowDocument()
		case s.inSources && s.dashes < 0 && text[0] == '[':
			s.inSources = false
			err = s.flowList()
		case s.inSources && isDash(text):
			s.dashes = indent
			s.takeEntry()
			err = s.to.add(s.cut())
		default:
			err = s.rootKey(head, indent)
		}
		if err != nil {
			return err
		}
	}
}

func (s *splitter) rootKey(head []byte, indent int) error {
	if s.root < 0 {
		s.root = indent
	}
	if key := sourcesKey.Find(head); key != nil && indent <= s.root {
		s.takeBytes(len(key))
		s.inSources, s.sawSources, s.dashes = true, true, -1
		if rest, _ := s.peek(); isNull(string(bytes.TrimSpace(rest))) {
			s.takeLine()
		}
		return nil
	}
	// Anything but the next key, where the first item should be, is a bad item.
	stray := s.inSources && s.dashes < 0 && (indent > s.root || !anyKey.Match(head))
	// A key with a value on its line has no list, so any dashes below it are ours.
	s.inSources = s.inSources && (stray || !openKey.Match(head))
	s.takeEntry()
	piece, line := s.cut()
	if stray {
		return s.to.add(piece, line)
	}
	s.to.noteAnchors(piece)
	return nil
}

// takeEntry takes a line, and those that follow up to the next item or root key.
func (s *splitter) takeEntry() {
	for {
		s.takeLine()
		head, more := s.peek()
		indent, text := indentation(head)
		switch {
		case !more,
			indent == 0 && marker.Match(head),
			indent <= s.root && anyKey.Match(head),
			s.inSources && (indent <= s.dashes || s.dashes < 0) && isDash(text):
			return
		}
	}
}

func indentation(line []byte) (int, []byte) {
	text := bytes.TrimLeft(line, " \t")
	return len(line) - len(text), text
}

func isDash(text []byte) bool {
	return len(text) > 0 && text[0] == '-' && (len(text) == 1 || text[1] == ' ' || text[1] == '\t')
}

func isNull(text string) bool {
	return text == "~" || text == "null" || text == "Null" || text == "NULL"
}
