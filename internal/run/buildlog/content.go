package buildlog

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"lilygate/internal/digest"
	"lilygate/internal/model/capability"
)

// Form is what a file looks like to a reviewer.
type Form uint8

const (
	// Text can be read.
	Text Form = iota
	// Script is text that begins with "#!".
	Script
	// Encoded is text that is mostly base64 or hexadecimal.
	Encoded
	// Binary is all else.
	Binary
)

// Content is all that is kept of a file's bytes.
type Content struct {
	Size   int64
	Digest digest.Digest
	Form   Form
	Pieces []Piece
	// Minified says that much of a text is code on lines too dense to review.
	Minified bool
	// Overfull says that it is a zip archive of which some members were not looked at.
	Overfull bool

	// Calls says that a text has something that reads as a function's call or definition.
	Calls bool
	// Dangerous holds the names in it that payloads use. One that is called has "(" after it.
	Dangerous []string
	// Literals counts its numbers and the characters of its strings, and LiteralBytes the room that they take.
	Literals, LiteralBytes int64
	// EncodedBytes is the room that long runs of base64, hexadecimal or escapes take.
	EncodedBytes int64
}

// IsUnreadable reports whether it can hold what no diff shows.
func (c *Content) IsUnreadable() bool {
	return c.Form == Binary || c.Form == Encoded || c.Minified
}

// describe looks at all of a file.
func describe(data []byte) Content {
	c := Content{Size: int64(len(data)), Digest: digest.Of(data), Form: formOf(data), Pieces: pieces(data)}
	if c.Form != Binary {
		c.scan(data)
		c.Minified, c.EncodedBytes = isMinified(data), encodedBytes(data)
	}
	return c
}

func formOf(data []byte) Form {
	const longWord = 40
	var controls, invalid, inLongWords, word int
	for i := 0; i < len(data); i++ {
		b := data[i]
		word++
		switch {
		case !isNameByte(b) && b != '+' && b != '/' && b != '=':
			word = 0
		case word == longWord:
			inLongWords += word
		case word > longWord:
			inLongWords++
		}
		switch {
		case b == 0:
			return Binary
		case b < ' ' && !strings.ContainsRune("\b\t\n\v\f\r\x1b", rune(b)):
			controls++
		case b >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(data[i:])
			i += size - 1
			if r == utf8.RuneError {
				invalid++
			}
		}
	}
	switch {
	case 50*controls > len(data) || 3*invalid > len(data):
		return Binary
	case bytes.HasPrefix(data, []byte("#!")):
		return Script
	case 2*inLongWords > len(data):
		return Encoded
	default:
		return Text
	}
}

func isNameByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// notCalls are followed by a bracket in files that hold only data.
	notCalls = setOf(`sizeof defined __attribute__ aligned section visibility alignas _Alignas __declspec`)
	// runOnLoad holds the attributes that make a function run without a call.
	runOnLoad = setOf(`constructor ifunc`)
	// everyday holds functions of the C library whose names generated code often gives to methods of its own.
	everyday = setOf(`clone daemon remove rename truncate`)
)

// isDangerous goes by a name alone, so it leaves out what any honest generator may write, such as opening a file.
func isDangerous(name string) bool {
	c := capability.OfFunction(name)
	if c == "" {
		return runOnLoad[name]
	}
	return !everyday[name] && (c.IsGrave() || c.Among(capability.Socket, capability.Load,
		capability.ExecutableMemory, capability.Remove, capability.Permissions, capability.Fork))
}

// scan reads a text as C, roughly. Names count inside strings too, since generators keep their templates there.
func (c *Content) scan(text []byte) {
	quoted := false
	for i := 0; i < len(text); {
		size := 1
		switch b := text[i]; {
		case b == '"' || b == '\n':
			quoted = !quoted && b == '"'
		case b == '\\':
			size = min(2, len(text)-i)
		case isNameByte(b):
			for i+size < len(text) && isNameByte(text[i+size]) {
				size++
			}
			c.meet(text[i:i+size], text[i+size:], quoted)
		}
		if quoted {
			c.Literals, c.LiteralBytes = c.Literals+int64(size), c.LiteralBytes+int64(size)
		}
		i += size
	}
}

func (c *Content) meet(word, after []byte, quoted bool) {
	if word[0] <= '9' {
		if !quoted {
			c.Literals, c.LiteralBytes = c.Literals+1, c.LiteralBytes+int64(len(word)+len(", "))
		}
		return
	}
	called := bytes.HasPrefix(after, []byte("(")) || bytes.HasPrefix(after, []byte(" ("))
	c.Calls = c.Calls || called && !quoted && !notCalls[string(word)]
	if !isDangerous(string(word)) {
		return
	}
	name := string(word)
	if !quoted && (called || name == "constructor" && bytes.HasPrefix(after, []byte(")"))) {
		name += "("
	}
	if !slices.Contains(c.Dangerous, name) {
		c.Dangerous = append(c.Dangerous, name)
	}
}

// Mentions reports whether a text has one of the dangerous names, called or not.
func (c *Content) Mentions(name string) bool {
	return slices.Contains(c.Dangerous, name) || slices.Contains(c.Dangerous, name+"(")
}
