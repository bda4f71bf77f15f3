package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// explain words the failure to decode text into a value of type into.
func explain(name string, text []byte, into reflect.Type, err error) error {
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
		return fmt.Errorf("%s: line %d: %s", name, line, reword(bad, into))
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
func reword(bad *toml.DecodeError, into reflect.Type) string {
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	match := mismatch.FindStringSubmatch(message)
	if match == nil {
		return "not valid TOML: " + message
	}
	kinds := map[string]reflect.Kind{"slice": reflect.Slice}
	noteKinds(kinds, into)
	return fmt.Sprintf("%.80s: wrong kind of value (%s); write %s", strings.Join(bad.Key(), "."), match[1], spelling(match[2], kinds[match[2]]))
}

// noteKinds records the kind of t and of each type within it, since the
// library's messages give only a type's name.
func noteKinds(kinds map[string]reflect.Kind, t reflect.Type) {
	if _, seen := kinds[t.String()]; seen {
		return
	}
	kinds[t.String()] = t.Kind()
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		noteKinds(kinds, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			noteKinds(kinds, field.Type)
		}
	default:
	}
}

func spelling(goType string, kind reflect.Kind) string {
	switch {
	case kind == reflect.String:
		return "text in double quotes"
	case kind == reflect.Bool:
		return "true or false, without quotes"
	case kind == reflect.Int:
		return "a whole number, without quotes"
	case kind == reflect.Float64:
		return "a number such as 0.25, without quotes"
	case goType == "[]string":
		return `a list, such as ["one", "two"]`
	case kind == reflect.Slice:
		return "a list, or tables headed in [[double brackets]]"
	default:
		return "a table headed in [single brackets]"
	}
}
