package reach

import (
	"cmp"
	"slices"
	"strings"
)

// Source says, as a set of bits, what a value may come from.
type Source uint32

// A library lists the calls that give most of them.
const (
	// Request is a parameter, a header or a cookie that a client sends, and Fetched what a server or a peer does.
	Request Source = 1 << iota
	Fetched
	// Environment is all of it, and Variable one of its variables.
	Environment
	Variable
	// Secret is what a key or a password's file holds, and Stored what any file does.
	Secret
	Stored
	Host
	Date
	Chance
	Hash
	// Unpacked is what a decoder or a cipher gives. Spelled is masked by exclusive or, or made of the codes of
	// characters, as in every parser and every checksum.
	Unpacked
	Spelled

	home
	// calendar is a part of a date, and listing the names in a folder.
	calendar
	listing
)

// Decoded is either way to make a text that the source does not show.
const Decoded = Unpacked | Spelled

// Has reports whether it has any of some.
func (s Source) Has(some Source) bool {
	return s&some != 0
}

const (
	// unknown stands in a text for a part that is not a constant, and firstHole+i for a function's parameter i.
	unknown   = "\uE000"
	firstHole = '\uE001'
	maxHoles  = 32
	// maxText and maxItems bound a constant, and maxAliases what one variable is followed as.
	maxText, maxItems, maxAliases = 1 << 16, 4096, 8
)

func isHole(r rune) bool {
	return r >= firstHole-1 && r < firstHole+maxHoles
}

// value is what is known of an expression. The zero value is an unknown one.
type value struct {
	// names holds what it may be of others', and functions and objects what of the package's own.
	names     []string
	functions []*function
	objects   []string
	// result says that it is what a call of those names returned.
	result bool

	// text is a constant if isKnown. Otherwise it is empty, or has holes.
	text     string
	isKnown  bool
	isNumber bool
	// hidden says that the text, or the name, was put together or decoded.
	hidden bool
	// disguise is the name of a member that was looked up by such a text.
	disguise string
	items    []value

	from Source
	// field names the variable or the part of a request.
	field string
	// parameters has a bit for each of the function's that it may come from.
	parameters uint32

	// ifTrue and ifFalse hold what it takes for a condition to come out so.
	ifTrue, ifFalse []Wait
	// begun is the act whose result it is. Methods of that add to it.
	begun *act
}

func constant(text string) value {
	return value{text: text, isKnown: true}
}

// spelled is the text with a hole for each unknown part.
func (v value) spelled() string {
	if v.isKnown || v.text != "" {
		return v.text
	}
	return unknown
}

// isData reports whether it is no function, class or module that is known. The name of a request is no such thing.
func (v value) isData() bool {
	return v.functions == nil && v.objects == nil && (v.names == nil || v.result || v.from.Has(Request))
}

// derived keeps only where it comes from.
func (v value) derived() value {
	return value{from: v.from, field: v.field, parameters: v.parameters}
}

// draw adds where another comes from.
func (v *value) draw(other value) {
	v.from, v.parameters, v.field = v.from|other.from, v.parameters|other.parameters, cmp.Or(v.field, other.field)
}

func derivedFrom(values ...value) (v value) {
	for _, other := range values {
		v.draw(other)
	}
	return v
}

// or returns a value that may be either. Of two texts it keeps the longer, which is likelier to name something.
func (v value) or(other value) value {
	items := either(v, other)
	v.draw(other)
	v.result = v.result && (other.result || other.names == nil) || other.result && v.names == nil
	v.names, v.functions, v.objects = union(v.names, other.names), union(v.functions, other.functions), union(v.objects, other.objects)
	v.ifTrue, v.ifFalse = union(v.ifTrue, other.ifTrue), union(v.ifFalse, other.ifFalse)
	v.isKnown = v.isKnown && other.isKnown && v.text == other.text
	v.hidden, v.begun = v.hidden || other.hidden, cmp.Or(other.begun, v.begun)
	if len(other.text) > len(v.text) {
		v.text, v.isNumber = other.text, other.isNumber
	}
	v.items = items
	return v
}

// either merges short lists of one length place by place, as a function's several results are.
func either(a, b value) []value {
	if len(a.items) < len(b.items) {
		a, b = b, a
	}
	if a.items == nil || len(a.items) > maxAliases || b.items == nil && b.from == 0 {
		return a.items
	}
	items := slices.Clone(a.items)
	for i := range items {
		if len(b.items) == len(items) && items[i].items == nil && b.items[i].items == nil {
			items[i] = items[i].or(b.items[i])
		} else {
			items[i].draw(b)
		}
	}
	return items
}

// union never writes to either.
func union[T comparable](a, b []T) []T {
	if a == nil {
		return b
	}
	for _, one := range b {
		if len(a) < maxAliases && !slices.Contains(a, one) {
			a = append(slices.Clip(a), one)
		}
	}
	return a
}

// joinedPath is for parts of which the last may be any of a list's.
func joinedPath(parts []value) value {
	v := joined(parts, "/")
	if last := len(parts) - 1; last > 0 {
		for _, item := range parts[last].items[:min(len(parts[last].items), 8*maxAliases)] {
			v.items = append(v.items, joined(append(slices.Clone(parts[:last]), item), "/"))
		}
	}
	return v
}

func joined(parts []value, separator string) value {
	v := derivedFrom(parts...)
	v.isKnown = true
	var text strings.Builder
	for i, part := range parts {
		if i > 0 {
			text.WriteString(separator)
		}
		if text.Len()+len(part.text) > maxText {
			part = value{}
		}
		text.WriteString(part.spelled())
		v.isKnown, v.hidden = v.isKnown && part.isKnown, v.hidden || part.hidden
	}
	v.text = text.String()
	return v
}

// filled puts a call's arguments in the place of the parameters that a function's text has.
func filled(text string, arguments []value) string {
	if !strings.ContainsFunc(text, isHole) {
		return text
	}
	var with strings.Builder
	for _, r := range text {
		switch i := int(r - firstHole); {
		case !isHole(r):
			with.WriteRune(r)
		case i >= 0 && i < len(arguments) && with.Len()+len(arguments[i].text) < maxText:
			with.WriteString(arguments[i].spelled())
		default:
			with.WriteString(unknown)
		}
	}
	return with.String()
}

// given returns where the arguments for some parameters come from.
func given(parameters uint32, arguments []value) (v value) {
	for i, argument := range arguments[:min(len(arguments), maxHoles)] {
		if parameters&(1<<i) != 0 {
			v.draw(argument)
			v.hidden = v.hidden || argument.hidden
		}
	}
	return v
}
