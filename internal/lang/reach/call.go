package reach

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

// site is a call, with its operands worked out.
type site struct {
	*syntax.Node
	callee value
	// receiver is nil unless it is a method of something that is no module.
	receiver  *value
	arguments []value
}

// operands puts the receiver first.
func (s site) operands() []value {
	if s.receiver == nil {
		return s.arguments
	}
	return append([]value{*s.receiver}, s.arguments...)
}

func at(values []value, i int) value {
	if i < len(values) {
		return values[i]
	}
	return value{}
}

// runsSoon matches what calls the function that it is given without being asked again.
var runsSoon = regexp.MustCompile(`(?i)thread|timer|timeout|interval|immediate|nexttick|spawn|fork|at_?exit|submit|task|promise|` +
	`(^|\.)(then|loop|tap|times|each\w*|foreach|map|call|apply|on|once)$`)

func (s site) callsSoon() bool {
	return isAnonymous(s.Kid(0)) || s.Kid(0).Kid(0).Kind == syntax.Function || s.callee.functions != nil ||
		runsSoon.MatchString(s.Kid(0).Text) || slices.ContainsFunc(s.callee.names, runsSoon.MatchString)
}

func isAnonymous(n *syntax.Node) bool {
	return n != nil && n.Kind == syntax.Function && n.Text == ""
}

func (w *walker) call(n *syntax.Node) value {
	s, called := site{Node: n}, n.Kid(0)
	for called.Kind == syntax.Member && (called.Text == "call" || called.Text == "apply") && called.Kid(0).Kind == syntax.Function {
		called = called.Kid(0)
	}
	if called.Kind == syntax.Member {
		of := w.eval(called.Kid(0))
		s.callee = w.member(of, called.Text)
		findsInIt := w.methods[called.Text].finds != "" && s.callee.functions == nil && !w.isModules(of, called.Text)
		if findsInIt {
			s.callee.names = []string{anything + called.Text}
		}
		if of.names == nil || of.result || of.text != "" || of.from != 0 || findsInIt {
			s.receiver = &of
		}
		if slices.Contains([]string{"call", "apply", "bind"}, called.Text) && (of.functions != nil || !of.result && w.isAct(of)) {
			s.callee, s.receiver = of, nil
		}
	} else if !isAnonymous(called) {
		s.callee = w.eval(called)
	}
	var later []*syntax.Node
	for _, argument := range n.Kids[min(1, len(n.Kids)):] {
		if isAnonymous(argument) {
			later = append(later, argument)
		} else {
			s.arguments = append(s.arguments, w.eval(argument))
		}
	}
	var v value
	if isAnonymous(called) {
		v = w.inline(called, s.arguments, value{}, w.entry)
	} else {
		v = w.invoke(s)
	}
	isSoon := (later != nil || slices.ContainsFunc(s.arguments, func(v value) bool { return v.functions != nil })) && (s.callsSoon() || v.from.Has(Fetched))
	w.handOver(s, v, isSoon)
	for _, fn := range later {
		entry := capability.OnCall
		if isSoon {
			entry = w.entry
		}
		element := derivedFrom(append(s.operands(), v)...)
		element.begun = v.begun
		if s.receiver != nil && s.receiver.items != nil && (called.Text == "then" || called.Text == "yield_self") && len(fn.Kid(0).Kids) > 1 {
			v = w.inline(fn, s.receiver.items, element, entry)
		} else {
			v.draw(w.inline(fn, nil, element, entry))
		}
		if settle := w.holder(fn.Kid(0).Kid(0)); settle != nil && called.Text == "Promise" {
			v.draw(settle.value)
		}
	}
	return v
}

// isModules reports whether a library lists a member of a module by its whole name.
func (w *walker) isModules(of value, member string) bool {
	return slices.ContainsFunc(of.names, func(name string) bool { return w.exact[name+"."+member] != meaning{} })
}

// isAct reports whether calling a value is an act.
func (w *walker) isAct(v value) bool {
	m, _ := w.lookUp(v.names)
	return m.does != ""
}

// handOver takes it that a function which is passed on gets called.
func (w *walker) handOver(s site, result value, isSoon bool) {
	for _, argument := range s.arguments {
		m, by := w.lookUp(argument.names)
		switch {
		case argument.result:
		case m.does.Among(capability.Exec, capability.Eval) && !isTypeTest.MatchString(s.Kid(0).Text):
			subject := derivedFrom(s.operands()...)
			subject.hidden = argument.hidden
			w.act(s.Node, m.does, by, subject)
		case argument.functions != nil && isSoon:
			w.borrow(site{Node: s.Node, callee: argument, arguments: slices.Repeat([]value{derivedFrom(append(s.operands(), result)...)}, maxAliases/2)})
		}
	}
}

// isTypeTest matches the calls that are given a function, and never call it.
var isTypeTest = regexp.MustCompile(`^(isinstance|issubclass|hasattr|callable|cast|super|wraps)$`)

func (w *walker) invoke(s site) value {
	if name := s.callee; name.isKnown && !name.isNumber && len(name.text) < maxName && s.receiver == nil { // PHP calls a text.
		s.callee = w.lookUpName(strings.ReplaceAll(strings.ToLower(name.text), "::", "."))
		s.callee.hidden = name.hidden
	}
	if s.callee.disguise != "" && !w.isAct(s.callee) {
		w.act(s.Node, capability.Unresolved, s.callee.disguise, value{hidden: true})
	}
	if s.callee.functions != nil {
		return w.borrow(s)
	}
	m, by := w.lookUp(s.callee.names)
	v := derivedFrom(append(s.operands(), s.callee)...)
	v.names, v.objects, v.result, v.begun = s.callee.names, s.callee.objects, true, s.callee.begun
	v.hidden = s.callee.hidden && s.callee.names != nil
	w.takeIn(s, m)
	switch {
	case m.finds != "" && (m.does == "" || m.finds != "module" || at(s.arguments, 0).isKnown):
		return w.find(s, m.finds)
	case m.does != "":
		v = w.perform(s, m.does, by, v)
	case w.isComputed(s):
		w.act(s.Node, capability.Unresolved, computed, s.callee.derived())
	}
	if m.files != "" {
		v = w.touch(s, m.files, by, v)
	}
	return w.returns(s, m, v)
}

// returns works out the result of a call of others' code.
func (w *walker) returns(s site, m meaning, v value) value {
	first, ofReceiver := at(s.arguments, 0), s.receiver != nil && len(s.arguments) > 0
	switch {
	case m.gives.Has(Environment) && len(s.arguments) > 0, ofReceiver && w.isEnvironment(*s.receiver) && !first.isNumber && m.computes == "":
		return variableNamed(first)
	case m.computes == "compare":
		return w.compare(s.Node, "==", at(s.operands(), 0), at(s.operands(), 1))
	case m.computes != "":
		return compute(m.computes, s.operands(), v)
	case v.from.Has(Request) && first.isKnown && !first.isNumber && (m.gives.Has(Request) || ofReceiver && w.isRequest(*s.receiver)):
		v.field = first.text
	case ofReceiver && first.isKnown && cgi.MatchString(first.text) && first.text != "HTTP_PROXY":
		v.from, v.field = v.from|Request, first.text
	case s.receiver != nil && s.receiver.text != "" && len(s.arguments) == 0 && m == meaning{}: // It is much the same: to_string, unwrap.
		v.text = s.receiver.text
	case first.isKnown && yearOrDate.MatchString(first.text):
		v.text = first.text // It may be a date that something is compared with.
	}
	return m.gave(v)
}

// isComputed reports a call of something that a request or a decoder has named.
func (w *walker) isComputed(s site) bool {
	return slices.ContainsFunc(s.callee.names, func(name string) bool { return name == computed }) ||
		s.Kid(0).Kind != syntax.Member && s.callee.isData() && s.callee.from.Has(Request|Decoded|Fetched) &&
			strings.HasPrefix(cmp.Or(s.Kid(0).Text, s.Kid(0).Kid(0).Text), "$")
}

var (
	fills = regexp.MustCompile(`(?i)^(append|add|push|extend|update|insert|write|put|set|concat|<<)`)
	// feeds matches the methods that give a command more arguments, or its input.
	feeds = regexp.MustCompile(`(?i)^(args?|write\w*|communicate|print|puts|<<|send\w*|end)$`)
	// pours matches the calls that fill a buffer, a record or a file which they are given.
	pours = regexp.MustCompile(`(^|\.)([Rr]ead|recv|sysread|Decode$|Unmarshal$|[Cc]opy(N|Buffer|_to|fileobj)?$|Fscan|sscanf|preg_match|parse_str|fwrite|fputs|file_put_contents|[wW]riteFile|urlretrieve)[^.]*$`)
)

// takeIn lets an object hold what its method is given, and an act go on with it.
func (w *walker) takeIn(s site, m meaning) {
	if len(s.arguments) == 0 {
		return
	}
	all := derivedFrom(s.operands()...)
	if m.does == capability.Network {
		all.from |= Fetched
	}
	if (all.from.Has(Request|Fetched|Secret|Decoded) || all.parameters != 0) && pours.MatchString(s.Kid(0).Text) {
		for _, argument := range s.Kids[1:] {
			for argument != nil && argument.Kind == syntax.Operator && len(argument.Kids) == 1 { // Its address.
				argument = argument.Kids[0]
			}
			if argument != nil && argument.Kind == syntax.Name && !strings.Contains(argument.Text, ".") {
				filled := w.lookUpName(argument.Text)
				filled.draw(all)
				w.bind(argument.Text, filled)
			}
		}
	}
	if s.receiver == nil {
		if callback := w.holder(s.Kid(0)); callback != nil && callback.isData() { // As a promise's resolve.
			callback.from |= derivedFrom(s.arguments...).from & Fetched
		}
		return
	}
	if begun := s.receiver.begun; begun != nil && (begun.Capability != capability.Exec || feeds.MatchString(s.Kid(0).Text)) {
		begun.extend(s.arguments)
	}
	if held := w.holder(s.Kid(0).Kid(0)); held != nil && m.computes == "" && fills.MatchString(s.Kid(0).Text) {
		held.draw(derivedFrom(s.arguments...))
		if held.isKnown = false; held.items != nil && len(held.items) < maxItems {
			held.items = slices.Concat(held.items, spread(s.arguments))
		}
	}
}

// holder returns the function's variable, or the object's field, that a node names.
func (w *walker) holder(n *syntax.Node) *variable {
	switch {
	case n == nil:
		return nil
	case n.Kind == syntax.Name:
		return w.variables[n.Text]
	case n.Kind == syntax.Member && n.Kid(0).Text == "self":
		return w.file.fields[n.Text]
	default:
		return nil
	}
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
		found.names, found.from = []string{computed}, found.from|Decoded
	}
	if way == "member" {
		return found
	}
	return w.invoke(site{Node: s.Node, callee: found, arguments: operands[min(2, len(operands)):]})
}

// spread puts the items of each list in its place.
func spread(values []value) (all []value) {
	for _, v := range values {
		if v.items == nil || len(all)+len(v.items) > maxItems {
			all = append(all, v)
		} else {
			all = append(all, v.items...)
		}
	}
	return all
}

// keyword returns the name by which an argument is passed, or "".
func (s site) keyword(i int) string {
	if len(s.Kids) == len(s.arguments)+1 && s.Kid(i+1).Kind == syntax.Pair {
		return s.Kid(i + 1).Text
	}
	return ""
}

// inOrderOf puts each argument that is passed by name in its parameter's place.
func (s site) inOrderOf(fn *function) []value {
	var arguments []value
	for from, argument := range s.arguments {
		to := from
		if name := s.keyword(from); name != "" {
			to = slices.IndexFunc(fn.parameters, func(p *syntax.Node) bool { return p != nil && p.Text == name })
		}
		if to < 0 { // The last may take all the rest.
			to = max(len(arguments), len(fn.parameters)-1)
		}
		arguments = append(arguments, make([]value, max(0, to+1-len(arguments)))...)
		arguments[to] = argument
	}
	return arguments
}

// borrow takes over what the package's own functions do, with the arguments that they are given here.
func (w *walker) borrow(s site) (v value) {
	v.objects = s.callee.objects
	for i, fn := range s.callee.functions {
		w.walk(fn)
		if fn.file.Aside && w.isProduct() {
			w.used[fn.file.Path] = true
		}
		arguments := s.inOrderOf(fn)
		if last := len(fn.parameters) - 1; last >= 0 && len(arguments) > last+1 { // The last may take all the rest.
			arguments = append(slices.Clone(arguments[:last]), joined(arguments[last:], " "))
		}
		for _, kept := range fn.kept {
			kept.field.from |= given(kept.parameters, arguments).from & (Request | Fetched | Secret)
		}
		for _, inner := range fn.acts {
			if fn != w.function && inner.Via != LetsIn {
				w.relay(s.Node, inner, arguments)
			}
		}
		if fn.returned == nil {
			continue
		}
		returned := *fn.returned
		supplied := given(returned.parameters, arguments)
		returned.parameters, returned.text, returned.begun = 0, filled(returned.text, arguments), nil
		returned.draw(supplied)
		if returned.isKnown = returned.isKnown || fn.returned.text != "" && !strings.ContainsFunc(returned.text, isHole) && returned.text != fn.returned.text; i == 0 {
			returned.objects = union(returned.objects, v.objects)
			v = returned
		} else {
			v = v.or(returned)
		}
		v.hidden = v.hidden || supplied.hidden && v.isKnown
	}
	return v
}
