// Package tomlfile owns the strict reading of the TOML files that admins
// write: nothing in a file is ignored, and every complaint names its line.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest file, in bytes. It holds a watch that lists every
// source package of Debian by name.
const MaxSize = 2 << 20

// maxProblems keeps the message for a file of another kind readable.
const maxProblems = 20

// Decode fills the struct v from data, and returns the place of the whole
// file, for the caller's own complaints. Messages call the file name.
func Decode(name string, data []byte, v any) (Place, error) {
	if len(data) > MaxSize {
		return Place{}, fmt.Errorf("%s: larger than the limit of %d bytes; is it the right file?", name, MaxSize)
	}
	text, err := Text(data)
	if err != nil {
		return Place{}, fmt.Errorf("%s: %w", name, err)
	}
	root, err := locate(name, text)
	if err != nil {
		return Place{}, err
	}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(v); err != nil {
		return Place{}, explain(name, text, err)
	}
	if len(root.node.children) == 0 {
		return Place{}, fmt.Errorf("%s: holds no settings; is it the right file, and was it saved whole?", name)
	}
	return root, nil
}

// Text undoes what editors do to a text file on saving: a byte-order mark,
// UTF-16, and line ends other than a line feed.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("cannot decode the text: %w; save it as UTF-8", err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("holds a NUL byte; save it as UTF-8 text")
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), nil
}

// Join makes one error of the first few problems of a file, one on each line.
func Join(problems []error) error {
	if more := len(problems) - maxProblems; more > 0 {
		problems = append(problems[:maxProblems:maxProblems], fmt.Errorf("and %d more", more))
	}
	return errors.Join(problems...)
}

func explain(name string, text []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		problems := make([]error, len(unknown.Errors))
		for i, each := range unknown.Errors {
			line, _ := each.Position()
			problems[i] = fmt.Errorf("%s: line %d: unknown key %.80q; check its spelling and the table that it stands under",
				name, line, strings.Join(each.Key(), "."))
		}
		return Join(problems)
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		if r := runeAt(text, line, column); r >= utf8.RuneSelf && r != utf8.RuneError {
			// A pasted no-break space or curly quote looks right, and the library names only its first byte.
			return fmt.Errorf("%s: line %d: not valid TOML: stray character %#U; retype it as a plain space, quote or letter", name, line, r)
		}
		return fmt.Errorf("%s: line %d: %s", name, line, reword(bad))
	}
	return fmt.Errorf("%s: %w", name, err)
}

// runeAt takes a line and a column in bytes, both counted from 1.
func runeAt(text []byte, line, column int) rune {
	for range line - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	r, _ := utf8.DecodeRune(text[min(column-1, len(text)):])
	return r
}

var mismatch = regexp.MustCompile(`cannot (?:decode TOML|store an?) (.+?) (?:into|in an?) (?:.* of type )?\*?(.+)$`)

// reword replaces the Go types in the library's messages with TOML's words.
func reword(bad *toml.DecodeError) string {
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	match := mismatch.FindStringSubmatch(message)
	if match == nil {
		return "not valid TOML: " + message
	}
	return fmt.Sprintf("%.80s: wrong kind of value (%s); write %s", strings.Join(bad.Key(), "."), match[1], spelling(match[2]))
}

func spelling(goType string) string {
	switch {
	case goType == "string":
		return "text in double quotes"
	case goType == "bool":
		return "true or false, without quotes"
	case goType == "int":
		return "a whole number, without quotes"
	case goType == "[]string":
		return `a list, such as ["one", "two"]`
	case goType == "slice" || strings.HasPrefix(goType, "[]"):
		return "a list, or tables headed in [[double brackets]]"
	default:
		return "a table headed in [single brackets]"
	}
}
