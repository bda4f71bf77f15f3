// Package tomlfile owns the strict reading of the TOML files that admins
// write: nothing in a file is ignored, and every complaint names its line.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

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
		return Place{}, explain(name, err)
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

func explain(name string, err error) error {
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
		line, _ := bad.Position()
		return fmt.Errorf("%s: line %d: %s", name, line, reword(bad))
	}
	return fmt.Errorf("%s: %w", name, err)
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
