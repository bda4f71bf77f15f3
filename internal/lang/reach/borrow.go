package reach

import (
	"cmp"
	"slices"
	"strings"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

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

// relay adds another function's act to the caller's.
func (w *walker) relay(n *syntax.Node, inner *act, arguments []value) {
	supplied := given(inner.parameters, arguments)
	a := *inner
	a.Subject, a.parameters = filled(inner.Subject, arguments), supplied.parameters
	a.From, a.Hidden, a.Waits = a.From|supplied.from, a.Hidden || supplied.hidden && supplied.from.Has(Decoded), union(w.waits, inner.Waits)
	if a.way != "" {
		a.Capability = ofPath(a.way, a.Subject, a.From)
	}
	a.Path = append([]string{cmp.Or(w.function.name, "the top level")}, inner.Path...)
	a.Entry, a.File, a.Line = w.entry, w.file.Path, w.line(n)
	isNamed := holes.ReplaceAllString(a.Subject, "") != holes.ReplaceAllString(inner.Subject, "")
	a.relayed = a.From == inner.From && a.Hidden == inner.Hidden && !isNamed && len(w.waits) == 0 && w.entry != capability.OnLoad
	isKnown := func(other *act) bool {
		return other.Capability == a.Capability && other.Via == a.Via && other.Subject == a.Subject && other.From == a.From &&
			other.parameters == a.parameters && other.Entry == a.Entry && slices.Equal(other.Waits, a.Waits)
	}
	isCrowded := len(w.acts) >= maxActs && a.relayed || len(w.acts) >= maxActs*maxActs
	if (a.Capability.IsGrave() || a.parameters != 0) && len(a.Path) <= maxPath && !isCrowded && !slices.ContainsFunc(w.acts, isKnown) {
		w.acts = append(w.acts, &a)
	}
}
