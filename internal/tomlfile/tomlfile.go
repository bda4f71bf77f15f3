// Package tomlfile owns the strict reading of the TOML files that admins
// write: nothing in a file is ignored, and every complaint names its line.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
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
		return Place{}, explain(name, text, reflect.TypeOf(v), err)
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

// Embedded decodes files that are part of the program into one value. It panics if one is wrong, which any test shows.
func Embedded[T any](texts ...string) (value T) {
	for _, text := range texts {
		if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&value); err != nil {
			panic(err)
		}
	}
	return value
}
