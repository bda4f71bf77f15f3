package excuses

import (
	"fmt"
	"strings"
)

// flowDocument reads a document in braces, as JSON is.
func (s *splitter) flowDocument() error {
	return s.flowCollection('}', func() error {
		s.takeFlow(":,}")
		if c, _ := s.next(); c == ':' {
			s.take()
		}
		if sourcesKey.Match(s.piece) {
			if c, _ := s.skipBlanks(); c == '[' {
				s.sawSources = true
				return s.flowList()
			}
		}
		s.cut()
		s.takeFlow(",}")
		value, _ := s.cut()
		s.to.noteAnchors(value)
		return nil
	})
}

// flowList reads a list of items in brackets.
func (s *splitter) flowList() error {
	return s.flowCollection(']', func() error {
		// As an item of a block list, which is what the listing takes.
		s.piece = append(s.piece, "- "...)
		s.takeFlow(",]")
		return s.to.add(s.cut())
	})
}

// flowCollection calls entry at the start of each entry, up to closer.
func (s *splitter) flowCollection(closer byte, entry func() error) error {
	s.skipBlanks()
	opened := s.line + 1
	s.take()
	for {
		switch c, more := s.skipBlanks(); {
		case !more:
			return fmt.Errorf("line %d: no %q closes what opens here; the file is cut short, or a quote is left open", opened, closer)
		case c == closer:
			s.take()
			return nil
		case c == ',':
			s.take()
		default:
			if err := entry(); err != nil {
				return err
			}
		}
	}
}

// takeFlow takes text up to the first of stops that is outside all brackets,
// quotes and comments.
func (s *splitter) takeFlow(stops string) {
	depth := 0
	// A quote inside a plain word, as in "it's", opens nothing.
	atValue, afterBlank, inProperty := true, true, false
	for {
		c, more := s.next()
		if !more || depth == 0 && strings.IndexByte(stops, c) >= 0 {
			return
		}
		s.take()
		blank := c == ' ' || c == '\t' || c == '\r' || c == '\n'
		switch {
		case blank:
			inProperty = false
		case c == '#' && afterBlank:
			s.takeLine()
			continue
		case atValue && (c == '"' || c == '\''):
			s.takeQuoted(c) // A doubled quote closes one string and opens the next.
		case c == '[' || c == '{':
			depth, atValue = depth+1, true
		case c == ']' || c == '}':
			depth = max(depth-1, 0)
		case c == ',' || c == ':':
			atValue = true
		case atValue && (inProperty || c == '&' || c == '!'):
			inProperty = true
		default:
			atValue = false
		}
		afterBlank = blank
	}
}

func (s *splitter) takeQuoted(quote byte) {
	for {
		switch c, more := s.take(); {
		case !more || c == quote:
			return
		case c == '\\' && quote == '"':
			s.take()
		}
	}
}
