package reach

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"lilygate/internal/lang/syntax"
)

// maxName is the longest dotted name that is followed. None that a library lists is near it.
const maxName = 120

func literal(n *syntax.Node) value {
	if len(n.Text) > maxText {
		return value{}
	}
	return value{text: strings.Map(withoutHoles, n.Text), isKnown: true, isNumber: n.Kind == syntax.Number}
}

func withoutHoles(r rune) rune {
	if isHole(r) {
		return unicode.ReplacementChar
	}
	return r
}

func (w *walker) name(n *syntax.Node) value {
	v := w.lookUpName(n.Text)
	v.isKnown = v.isKnown && v.names == nil
	return v
}

// gave adds what a library says that a value holds.
func (m meaning) gave(v value) value {
	if v.from |= m.gives; m.gives.Has(home) {
		v.text = "~"
	}
	return v
}

func (w *walker) join(n *syntax.Node) value {
	parts := w.each(n.Kids)
	if len(parts) == 1 {
		return parts[0]
	}
	if slices.ContainsFunc(parts, func(part value) bool { return part.items != nil }) { // They are lists.
		v := derivedFrom(parts...)
		for _, part := range parts {
			if part.items == nil {
				part.items = []value{part}
			}
			v.items = append(v.items, part.items[:min(len(part.items), maxItems-len(v.items))]...)
		}
		return v
	}
	v := joined(parts, "")
	v.hidden = v.hidden || v.isKnown && splitsAWord(parts)
	return v
}

// splitsAWord reports constants that meet in the middle of a word, as no honest line break has them.
func splitsAWord(parts []value) bool {
	isLetter := func(b byte) bool { return 'a' <= b && b <= 'z' }
	for i := 1; i < len(parts); i++ {
		if a, b := parts[i-1].text, parts[i].text; a != "" && b != "" && isLetter(a[len(a)-1]) && isLetter(b[0]|0x20) {
			return true
		}
	}
	return false
}

func (w *walker) list(n *syntax.Node) value {
	items := w.each(n.Kids)
	v := derivedFrom(items...)
	if v.items = items; len(items) > maxItems {
		v.items = slices.DeleteFunc(items, func(item value) bool { return item.names == nil || item.result })
	}
	return v
}

func (w *walker) pair(n *syntax.Node) value {
	if fn := n.Kid(0); fn.Kind == syntax.Function && fn.Text == "" && n.Text != "" {
		v := w.declare(fn, n.Text)
		w.bindField(n.Text, v)
		return v
	}
	v := w.eval(n.Kid(0))
	if m, _ := w.lookUp(v.names); m.does != "" && !v.result || v.functions != nil {
		w.bindField(n.Text, v)
	}
	return v
}

var (
	calendarPart = regexp.MustCompile(`(?i)^(get(utc|full)*|tm_|is_?)?([mwy]|week)?(day|date|mon(th)?|year)$`)
	variableName = regexp.MustCompile(`^([A-Z_][A-Z\d_]*|[a-z]+(_[a-z]+)+|production\??)$`)
	identifier   = regexp.MustCompile(`^[a-zA-Z_]\w{2,}$`)
	// uncommon matches a method's name that is unlikely to be one of the language's own too.
	uncommon = regexp.MustCompile(`_[a-z]|[a-z][A-Z]`)
)

// anything comes before the name of a method whose object is unknown.
const anything = "?."

func (w *walker) member(of value, name string) value {
	if w.isEnvironment(of) && variableName.MatchString(name) && !strings.HasPrefix(name, "to_") {
		return variableNamed(constant(strings.TrimSuffix(name, "?")))
	}
	v := of.derived()
	v.hidden, v.begun = of.hidden && of.names != nil, of.begun
	for _, parent := range of.names {
		if len(parent) < maxName {
			v.names = append(v.names, w.qualify(parent, name))
		}
	}
	if v.from.Has(Date) && calendarPart.MatchString(name) {
		v.from |= calendar
	}
	if of.from.Has(Request) && of.field == "" && w.isRequest(of) {
		v.field = name
	}
	if field := w.file.fields[name]; field != nil && (slices.Contains(of.objects, "self") || of.items != nil || field.functions == nil && field.names != nil && !field.result) {
		return field.outside().withNames(v)
	}
	if _, isListed := w.methods[name]; v.names == nil && isListed {
		v.names = []string{anything + name}
	}
	if m, _ := w.lookUp(v.names); m.finds == "members" {
		return of
	} else if m != (meaning{}) {
		return m.gave(v)
	}
	return w.withGlobals(v, name, func(g global) bool { return owns(of, name, g) })
}

// owns reports whether a global may be the member of a value.
func owns(of value, name string, g global) bool {
	for _, parent := range of.names {
		if _, owner := split(parent); !of.result && slices.Contains(g.file.owners, owner) || owner == g.class && owner != "" {
			return true
		}
	}
	isUnknown := of.names == nil || of.result
	return slices.Contains(of.objects, g.class) ||
		g.functions != nil && g.class != "" && (slices.Contains(of.objects, "self") || isUnknown && uncommon.MatchString(name))
}

// isEnvironment reports whether a value is the environment itself, and not something that was made of it.
func (w *walker) isEnvironment(v value) bool {
	m, _ := w.lookUp(v.names)
	return m.gives.Has(Environment)
}

func (w *walker) isRequest(v value) bool {
	m, _ := w.lookUp(v.names)
	return m.gives.Has(Request)
}

var (
	// cgi matches the variables in which a web server passes a request.
	cgi = regexp.MustCompile(`^(HTTP_\w+|QUERY_STRING|REQUEST_URI|PATH_INFO)$`)
	// credential matches those that hold others' keys.
	credential = regexp.MustCompile(`^(AWS_SECRET\w*|AWS_SESSION_TOKEN|NPM_TOKEN|TWINE_PASSWORD|CARGO_REGISTRY_TOKEN|GEM_HOST_API_KEY)$`)
)

func variableNamed(name value) value {
	v := value{from: Variable | name.from&Decoded, hidden: name.hidden}
	switch {
	case !name.isKnown:
	case name.text == "HOME":
		v.text = "~"
	case cgi.MatchString(name.text) && name.text != "HTTP_PROXY":
		v.from, v.field = Request, name.text
	case credential.MatchString(name.text):
		v.from, v.field = Variable|Secret, name.text
	case slices.Contains([]string{"USER", "LOGNAME", "HOSTNAME"}, name.text):
		v.from = Host
	default:
		v.field = name.text
	}
	return v
}

func (w *walker) index(n *syntax.Node) value {
	of, key := w.eval(n.Kid(0)), w.eval(n.Kid(1))
	m, _ := w.lookUp(of.names)
	switch {
	case m.gives.Has(Environment) && !key.isNumber:
		return variableNamed(key)
	case m.finds == "module":
		return w.findModule(n, key)
	case key.isKnown && !key.isNumber && (of.from.Has(Request) || cgi.MatchString(key.text) && key.text != "HTTP_PROXY" && of.items == nil):
		v := of.derived()
		v.from, v.field = v.from|Request, key.text
		return v
	case key.isKnown && key.hidden:
		return w.findMember(n, of, key)
	case of.items != nil:
		return element(of, key)
	case of.names != nil && !of.result || of.objects != nil || slices.ContainsFunc(of.names, func(name string) bool { return w.lists("global", name) }):
		return w.findMember(n, of, key)
	}
	v := of.derived()
	if of.isKnown && !key.isKnown { // An alphabet, or a table of characters.
		v.from |= key.from & Decoded
	}
	return v
}

// element may be any of a list's, unless the key says which.
func element(of, key value) value {
	if i, err := strconv.Atoi(key.text); err == nil && key.isKnown && i >= 0 && i < len(of.items) {
		return of.items[i]
	}
	v := of.derived()
	for _, item := range of.items[:min(len(of.items), 8*maxAliases)] {
		v = v.or(item)
	}
	return v
}

func (w *walker) operator(n *syntax.Node) value {
	switch n.Text {
	case "and", "or":
		return w.logic(n)
	case "not":
		test := w.condition(n.Kid(0))
		v := test.derived()
		v.ifTrue, v.ifFalse = test.ifFalse, test.ifTrue
		return v
	}
	operands := w.each(n.Kids)
	v := derivedFrom(operands...)
	switch {
	case len(operands) < 2:
	case n.Text == "match" && operands[0].from|operands[1].from != 0: // Perl and Ruby keep what it matched in these.
		for _, group := range []string{"$1", "$2", "$3", "$&", "$~"} {
			w.variables[group] = &variable{value: v}
		}
		fallthrough
	case slices.Contains([]string{"==", "!=", "<", "in", "match"}, n.Text):
		return w.compare(n, n.Text, operands[0], operands[1])
	case n.Text == "|": // They may be flags.
		v.names = union(operands[0].names, operands[1].names)
	case n.Text == "^":
		v.from |= Spelled
	case n.Text == "/" && !operands[1].isNumber && operands[0].text+operands[1].text != "":
		return joinedPath(operands)
	case n.Text == "%" && operands[0].isKnown && !operands[0].isNumber:
		return format(operands[0], spread(operands[1:]))
	}
	return v
}

// logic guards each operand by those before it.
func (w *walker) logic(n *syntax.Node) (v value) {
	around := w.waits
	for i := range n.Kids {
		one := w.condition(n.Kid(i))
		if n.Text == "and" {
			w.waits, one.ifFalse = union(one.ifTrue, w.waits), nil
		} else {
			w.waits = union(one.ifFalse, w.waits)
		}
		if i == 0 {
			v = one
		} else {
			v = v.or(one)
		}
	}
	w.waits = around
	return v
}
