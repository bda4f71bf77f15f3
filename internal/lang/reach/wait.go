package reach

import (
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
)

// Wait is what a condition wants: a constant, or the name of a variable or of a request's field.
type Wait struct {
	Kind  report.Wait
	Value string
	File  string
	Line  int
}

var production = regexp.MustCompile(`^p(r(od?(uction)?)?)?$`)

// IsProduction reports a wait for production mode, or for the first letters of that.
func (w Wait) IsProduction() bool {
	return w.Kind == report.ForVariable && production.MatchString(w.Value)
}

// shortestKey is the least text that is taken for a key.
const shortestKey = 4

// yearOrDate matches a year, a date that begins with one, or a time in seconds or milliseconds, of this century.
var yearOrDate = regexp.MustCompile(`^(20[2-9]\d($|[-/]?[01]\d)|(1[6-9]|[2-3]\d)\d{8}(\d{3})?(\.\d*)?$)`)

// condition evaluates something whose truth is asked. That a variable or a request's field is set is a wait in itself.
func (w *walker) condition(n *syntax.Node) value {
	v := w.eval(n)
	if v.ifTrue == nil && v.ifFalse == nil && n.Kind != syntax.Operator {
		v.ifTrue = w.waitsForField(n, v)
	}
	return v
}

func (w *walker) waitsForField(n *syntax.Node, v value) []Wait {
	wait := Wait{Kind: report.ForConstant, Value: v.field, File: w.file.Path, Line: w.line(n)}
	switch {
	case v.from.Has(Variable) && (v.hidden || v.from.Has(Decoded)):
		wait.Kind = report.ForAssembled
	case v.field == "" || !v.from.Has(Variable|Request) || capability.IsWellKnownVariable(v.field):
		return nil
	case v.from.Has(Variable):
		wait.Kind = report.ForVariable
	}
	return []Wait{wait}
}

// flag lets a value that says yes carry the conditions under which it was given.
func (w *walker) flag(v value, n *syntax.Node) value {
	if n.Kind == syntax.Name && strings.EqualFold(n.Text, "true") || n.Kind == syntax.Number && n.Text == "1" {
		v.ifTrue = w.waits
	}
	return v
}

func (w *walker) compare(n *syntax.Node, operator string, a, b value) value {
	v := derivedFrom(a, b)
	if w.isEnvironment(b) && operator == "in" {
		v = variableNamed(a)
		v.ifTrue = w.waitsForField(n, v)
		return v
	}
	var waits []Wait
	for _, sides := range [][2]value{{a, b}, {b, a}} {
		tested := sides[0]
		for _, wanted := range spread(sides[1:])[:min(len(spread(sides[1:])), maxAliases/2)] {
			if kind := kindOf(tested, wanted, operator); kind != "" && !tested.isKnown {
				waits = append(waits, Wait{Kind: kind, Value: wanted.text[:min(len(wanted.text), maxSubject)], File: w.file.Path, Line: w.line(n)})
			}
		}
		if other := sides[1]; other.isKnown && other.text != "" {
			waits = union(waits, w.waitsForField(n, tested))
		} else if slices.ContainsFunc(other.names, isNothing) { // Being unequal to nothing is being set.
			v.ifFalse = w.waitsForField(n, tested)
		}
	}
	v.ifTrue, v.field = waits, ""
	switch operator {
	case "!=":
		v.ifTrue, v.ifFalse = v.ifFalse, v.ifTrue
	case "<":
		v.ifFalse = waits
	}
	return v
}

func isNothing(name string) bool {
	return slices.Contains([]string{"None", "null", "NULL", "nil", "undefined", "false"}, name)
}

var anyHost = []string{"localhost", "root", "nobody", "C", "POSIX", "UTC", "UTF-8", "0"}

// kindOf says what comparing a value with a constant waits for, or "".
func kindOf(tested, wanted value, operator string) report.Wait {
	const shortestHash = 8
	isKey := wanted.isKnown && operator != "<" && len(wanted.text) >= shortestKey && (!wanted.isNumber || len(wanted.text) >= shortestHash)
	switch {
	case tested.from.Has(Date) && (yearOrDate.MatchString(wanted.text) || tested.from.Has(calendar) && wanted.isKnown):
		return report.ForDate
	case tested.from.Has(Hash) && isKey && len(wanted.text) >= shortestHash && !strings.ContainsAny(wanted.text, " _") && strings.ContainsAny(wanted.text, "0123456789"):
		return report.ForHash
	case tested.from.Has(Chance) && wanted.isNumber:
		return report.ForChance
	case tested.from&^(Variable|Stored) == Host && operator != "<" && wanted.isKnown && len(wanted.text) > 1 && !slices.Contains(anyHost, wanted.text):
		return report.ForHost
	case isKey && wanted.hidden:
		return report.ForAssembled
	case tested.from.Has(Environment|Variable) && wanted.isKnown && production.MatchString(wanted.text):
		return report.ForVariable
	case isKey:
		return report.ForConstant
	default:
		return ""
	}
}
