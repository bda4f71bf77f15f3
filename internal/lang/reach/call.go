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
	called := n.Kid(0)
	for called.Kind == syntax.Member && (called.Text == "call" || called.Text == "apply") && called.Kid(0).Kind == syntax.Function {
		called = called.Kid(0)
	}
	s := site{Node: n}
	if called.Kind == syntax.Member {
		s.callee, s.receiver = w.method(called)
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
	hasFunction := later != nil || slices.ContainsFunc(s.arguments, func(v value) bool { return v.functions != nil })
	isSoon := hasFunction && (s.callsSoon() || v.from.Has(Fetched))
	w.handOver(s, v, isSoon)
	for _, fn := range later {
		v = w.callBack(s, fn, v, isSoon)
	}
	return v
}

// method returns a member that is called, and its object unless that is a module.
func (w *walker) method(n *syntax.Node) (callee value, receiver *value) {
	of := w.eval(n.Kid(0))
	if slices.Contains([]string{"call", "apply", "bind"}, n.Text) && (of.functions != nil || !of.result && w.isAct(of)) {
		return of, nil
	}
	callee = w.member(of, n.Text)
	if w.methods[n.Text].finds != "" && callee.functions == nil && !w.isModules(of, n.Text) {
		callee.names = []string{anything + n.Text}
		return callee, &of
	}
	if of.names == nil || of.result || of.text != "" || of.from != 0 {
		return callee, &of
	}
	return callee, nil
}

// callBack walks a function that a call is given, with all that the call has. It returns the call's result, with the function's.
func (w *walker) callBack(s site, fn *syntax.Node, result value, isSoon bool) value {
	entry, name := capability.OnCall, s.Kid(0).Text
	if isSoon {
		entry = w.entry
	}
	element := derivedFrom(append(s.operands(), result)...)
	element.begun = result.begun
	if s.receiver != nil && s.receiver.items != nil && (name == "then" || name == "yield_self") && len(fn.Kid(0).Kids) > 1 {
		return w.inline(fn, s.receiver.items, element, entry)
	}
	result.draw(w.inline(fn, nil, element, entry))
	if settle := w.holder(fn.Kid(0).Kid(0)); settle != nil && name == "Promise" {
		result.draw(settle.value)
	}
	return result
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
