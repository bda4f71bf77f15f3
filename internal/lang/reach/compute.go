package reach

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// decoders undo an encoding, of bytes that are each one character of the text.
var decoders = map[string]func(string) ([]byte, error){
	"base64": func(text string) ([]byte, error) {
		return base64.RawStdEncoding.DecodeString(strings.NewReplacer("=", "", "-", "+", "_", "/", " ", "").Replace(text))
	},
	"hex":   hex.DecodeString,
	"rot13": func(text string) ([]byte, error) { return []byte(strings.Map(rot13, text)), nil }, //nolint:unparam // The others can fail.
	"inflate": func(text string) ([]byte, error) {
		packed, err := charmap.ISO8859_1.NewEncoder().String(text)
		if err != nil {
			return nil, err
		}
		r, err := zlib.NewReader(strings.NewReader(packed))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(io.LimitReader(r, maxText))
	},
}

func rot13(r rune) rune {
	if lower := r | 0x20; lower >= 'a' && lower <= 'z' {
		return r - (lower - 'a') + (lower-'a'+13)%26
	}
	return r
}

func (v value) number() (int, bool) {
	n, err := strconv.Atoi(v.text)
	return n, err == nil && v.isNumber
}

// compute works out one of the calls that a library lists under that name. otherwise is its result if it cannot.
func compute(how string, operands []value, otherwise value) value {
	first := at(operands, 0)
	switch how {
	case "same":
		if spelled := characters(first.items); spelled.isKnown && len(first.items) > 2 {
			return spelled
		}
		if first.names == nil || first.result {
			first.names, first.result, first.begun = otherwise.names, true, otherwise.begun
		}
		first.draw(otherwise)
		first.isKnown = first.isKnown && first.text != ""
		return first
	case "upper":
		first.text = strings.ToUpper(first.text)
		return first
	case "tame":
		otherwise.from &^= Request | Fetched | Decoded
		return otherwise
	case "path":
		v := joinedPath(operands)
		v.names, v.result = otherwise.names, true
		return v
	case "format":
		return format(first, operands[min(1, len(operands)):])
	case "join":
		return joinList(operands, otherwise)
	case "replace":
		return replace(operands, otherwise)
	case "reverse":
		return reverse(first)
	case "characters":
		if v := characters(spread(operands)); v.isKnown {
			return v
		}
		otherwise.from |= Spelled
		return otherwise
	default:
		if v := decode(how, operands); v.isKnown {
			return v
		}
	}
	otherwise.from |= Decoded
	return otherwise
}

// decode takes the last constant, since a receiver may be the alphabet.
func decode(how string, operands []value) value {
	for _, operand := range slices.Backward(operands) {
		data, err := decoders[how](operand.text)
		if !operand.isKnown || operand.isNumber || len(operand.text) < 2 || err != nil {
			continue
		}
		if !utf8.Valid(data) {
			data, _ = charmap.ISO8859_1.NewDecoder().Bytes(data) // Every byte has its character.
		}
		return value{text: string(bytes.Map(withoutHoles, data)), isKnown: true, hidden: true, from: Decoded}
	}
	return value{}
}

// characters spells a list of numbers. One alone hides nothing: that is how a line break is written.
func characters(codes []value) value {
	var text strings.Builder
	for _, code := range codes {
		n, isNumber := code.number()
		if !isNumber || !code.isKnown || n < 0 || n > utf8.MaxRune {
			return value{}
		}
		text.WriteRune(withoutHoles(rune(n)))
	}
	v := value{text: text.String(), isKnown: len(codes) > 0, hidden: len(codes) > 1}
	if v.hidden {
		v.from = Spelled
	}
	return v
}

var placeholder = regexp.MustCompile(`%[-#\d.]*[sdvrq]|\{[\w:!?#]*\}`)

func format(template value, arguments []value) value {
	v := derivedFrom(append(slices.Clip(arguments), template)...)
	if !template.isKnown {
		return v
	}
	var parts []value
	for i, piece := range placeholder.Split(template.text, maxHoles) {
		if i > 0 {
			parts = append(parts, at(arguments, i-1))
		}
		if piece != "" {
			parts = append(parts, constant(piece))
		}
	}
	spelled := joined(parts, "")
	spelled.draw(v)
	// An argument may have gone to a placeholder of another form, such as "%x".
	spelled.isKnown = spelled.isKnown && !slices.ContainsFunc(arguments, func(a value) bool { return !a.isKnown })
	spelled.hidden = spelled.hidden || spelled.isKnown && splitsAWord(parts)
	return spelled
}

// joinList takes the list and the separator in either order. Rust's paths have a method of that name too.
func joinList(operands []value, otherwise value) value {
	list, separator := at(operands, 0), at(operands, 1)
	if list.items == nil && separator.items != nil {
		list, separator = separator, list
	}
	switch {
	case list.items == nil && separator.isKnown && strings.ContainsFunc(separator.text, func(r rune) bool { return r > '/' }):
		return joined(operands, "/")
	case list.items == nil && len(operands) > 2 && list.isKnown: // Perl's list is the rest.
		list, separator = value{items: operands[1:]}, list
	case list.items == nil:
		return otherwise
	}
	v := joined(list.items, separator.text)
	v.draw(list)
	v.isKnown = v.isKnown && len(list.items) > 0 && list.from&^Decoded == 0 && list.parameters == 0
	v.hidden = v.hidden || v.isKnown && separator.text == "" && splitsAWord(list.items)
	return v
}

func replace(operands []value, otherwise value) value {
	text, old, with := at(operands, 0), at(operands, 1), at(operands, 2)
	if !text.isKnown || !old.isKnown || !with.isKnown || old.text == "" || len(text.text)*max(1, len(with.text)) > maxText {
		return otherwise
	}
	text.hidden = text.hidden || strings.Contains(text.text, old.text)
	text.text = strings.ReplaceAll(text.text, old.text, with.text)
	return text
}

func reverse(v value) value {
	if v.items != nil {
		v.items = slices.Clone(v.items)
		slices.Reverse(v.items)
		return v
	}
	if !v.isKnown {
		return v.derived()
	}
	runes := []rune(v.text)
	slices.Reverse(runes)
	return value{text: string(runes), isKnown: true, hidden: true, from: Spelled}
}
