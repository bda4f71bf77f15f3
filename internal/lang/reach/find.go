package reach

import (
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

// findMember is for a member whose name is worked out as the program runs.
func (w *walker) findMember(n *syntax.Node, of, name value) value {
	if name.isKnown && !name.isNumber && len(name.text) < maxName {
		v := w.member(of, name.text)
		if v.hidden = v.hidden || name.hidden; name.hidden && identifier.MatchString(name.text) {
			v.disguise = name.text
		}
		return v
	}
	isPowerful := !of.result && slices.ContainsFunc(of.names, func(parent string) bool { return w.parents[parent] }) ||
		slices.ContainsFunc(of.names, func(parent string) bool { return w.lists("global", parent) })
	v := of.derived()
	if isPowerful && !name.isNumber || name.from.Has(Request|Decoded|Fetched) && n.Kind == syntax.Call {
		v.names, v.from = []string{computed}, v.from|name.from
		v.parameters |= name.parameters
	}
	return v
}

// computed names a function that reading cannot. To call it is an act.
const computed = "a computed name"

// AsCode is the Via of loading a file whose name is that of data, and which is therefore not parsed.
const AsCode = "loading as code"

var passesForData = regexp.MustCompile(`(?i)\.(txt|dat|data|bin|log|csv|md|rst|pdf|png|jpe?g|gif|ico|ttf|woff2?|mo|db|cache|tmp|bak)$`)

func (w *walker) findModule(n *syntax.Node, name value) value {
	if scheme, _, isAddress := strings.Cut(name.text, "://"); isAddress && name.isKnown && scheme != "file" && scheme != "phar" {
		name.from |= Fetched // A wrapper, or a server, supplies the code.
		name.isKnown = false
	}
	isFile := strings.Contains(name.text, "/") || strings.HasPrefix(n.Kid(0).Text, "include") // A module's own name may have dots.
	if isFile && passesForData.MatchString(name.text) {
		w.act(n, capability.Unresolved, AsCode, value{text: name.text})
		return value{}
	}
	if !name.isKnown {
		w.act(n, capability.Unresolved, "a computed import", name)
		return value{names: []string{computed + "'s module"}}
	}
	v := w.module(name.text)
	v.hidden = name.hidden
	return v
}

func (w *walker) find(s site, way string) value {
	if w.finding == maxPath {
		w.act(s.Node, capability.Unresolved, computed, value{hidden: true})
		return value{}
	}
	w.finding++
	defer func() { w.finding-- }()
	operands := s.operands()
	switch way {
	case "module":
		return w.findModule(s.Node, at(s.arguments, 0))
	case "members":
		if len(operands) == 0 {
			return value{names: w.names["global"]}
		}
		return operands[0]
	case "function":
		name := at(s.arguments, 0)
		if !name.isKnown && name.isData() && name.from.Has(Request|Decoded|Fetched) {
			name.names, name.result = []string{computed}, false
		}
		return w.invoke(site{Node: s.Node, callee: name, arguments: spread(s.arguments[min(1, len(s.arguments)):])})
	}
	if s.receiver == nil && way == "method" {
		receiver := value{objects: []string{"self"}}
		if at(operands, 0).isKnown { // It may be one that every object has.
			receiver.names = w.names["global"]
		}
		operands = append([]value{receiver}, operands...)
	}
	found := w.findMember(s.Node, at(operands, 0), at(operands, 1))
	if !at(operands, 1).isKnown && way == "method" && at(operands, 2).from.Has(Decoded) {
		found.names, found.from = []string{computed}, found.from|at(operands, 2).from&Decoded
	}
	if way == "member" {
		return found
	}
	return w.invoke(site{Node: s.Node, callee: found, arguments: operands[min(2, len(operands)):]})
}
