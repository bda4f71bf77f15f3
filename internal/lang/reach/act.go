package reach

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/lang/syntax"
	"lilygate/internal/model/capability"
)

// Act is a place at which code can use a capability. An unknown part of its subject is "…".
type Act struct {
	capability.Use
	// From is where what it acts on may come from, and Given says that a caller has a say in that.
	From  Source
	Given bool
	// Hidden says that the name of what it calls, or what it acts on, is put together or decoded.
	Hidden bool
	// Waits holds what the conditions around it want.
	Waits []Wait
}

// LetsIn is the Via of a check of access that says yes. It matters only for what it waits for.
const LetsIn = "a check of access"

// act is one while its function is walked. Its subject has holes.
type act struct {
	Act
	parameters uint32
	// way is the key under which a library's table of files has it.
	way string
	// relayed says that it is another function's, and that this call adds nothing to it.
	relayed bool
}

const (
	// maxActs is how many different ones a function keeps of those that it only relays, and maxPath through how many calls.
	maxActs, maxPath = 32, 6
	maxSubject       = 200
)

var holes = regexp.MustCompile(`[\x{E000}-\x{E020}]+`)

func (a *act) published() Act {
	out := a.Act
	out.Given, out.Subject = a.parameters != 0, holes.ReplaceAllString(a.Subject, "…")
	if runes := []rune(out.Subject); len(runes) > maxSubject {
		out.Subject = string(runes[:maxSubject]) + "…"
	}
	if strings.Trim(out.Subject, "… /") == "" && out.Subject != "/" {
		out.Subject = ""
	}
	return out
}

func (w *walker) act(n *syntax.Node, does capability.Capability, via string, subject value) *act {
	a := &act{parameters: subject.parameters, Act: Act{From: subject.from, Hidden: subject.hidden, Waits: w.waits}}
	a.Use = capability.Use{
		Capability: does, Via: strings.TrimPrefix(via, anything), Subject: subject.text,
		Path: []string{cmp.Or(w.function.name, "the top level")}, Entry: w.entry, File: w.file.Path, Line: w.line(n),
	}
	w.acts = append(w.acts, a)
	return a
}

// interpreter matches a command that runs what its arguments say.
var interpreter = regexp.MustCompile(`^(\S*/)?((ba|da|z|k)?sh|env|sudo|nohup|setsid|xargs|python[\d.]*|perl|ruby|node(js)?|php|cmd(\.exe)?|powershell)( |$)`)

// isFixed reports a command whose program is a constant, and takes its arguments for data.
func isFixed(command string) bool {
	program, _, _ := strings.Cut(command, " ")
	return program != "" && !strings.ContainsFunc(program, isHole) && !interpreter.MatchString(command)
}

// extend adds what a method of its result is given: a command's arguments, or what is sent.
func (a *act) extend(arguments []value) {
	more := joined(spread(arguments), " ")
	if a.Capability == capability.Exec && len(a.Subject) < maxSubject {
		isData := isFixed(a.Subject)
		if a.Subject += " " + more.text; isData {
			return
		}
	}
	if a.Capability == capability.Network {
		more.from &^= Fetched | Decoded
	}
	if a.Capability.Among(capability.Exec, capability.Network) {
		a.From, a.parameters = a.From|more.from, a.parameters|more.parameters
	}
}

var makesFunction = regexp.MustCompile(`(^Function|constructor)$`)

// perform records a call that gives a capability, and returns its result.
func (w *walker) perform(s site, does capability.Capability, via string, v value) value {
	subject := at(s.arguments, 0)
	switch does {
	case capability.Exec:
		subject = commandOf(s)
	case capability.Eval:
		if makesFunction.MatchString(via) && len(s.arguments) > 0 { // Its parameters come first.
			subject = s.arguments[len(s.arguments)-1]
		}
		if w.evaluate(s.Node, subject) && !s.callee.hidden {
			return v
		}
	case capability.Network, capability.Listen:
		if subject.isKnown && strings.HasPrefix(subject.text, "unix") { // That does not leave the machine.
			return v
		}
		subject = addressOf(s.operands())
		v.from |= Fetched
		v.from &^= Decoded
	}
	subject.hidden = subject.hidden && subject.from.Has(Decoded) || s.callee.hidden
	v.begun = w.act(s.Node, does, via, subject)
	// Its receiver is what sends and receives from here on.
	if holder := w.holder(s.Kid(0).Kid(0)); holder != nil && s.receiver != nil && does.Among(capability.Network, capability.Listen) {
		holder.begun, holder.from = v.begun, holder.from|Fetched
	}
	return v
}

// commandOf leaves out where a fixed program's arguments come from, unless a shell may read them. Options by name are no part of it.
func commandOf(s site) value {
	var words, input []value
	for i, argument := range s.arguments {
		switch name := s.keyword(i); {
		case name == "input" || name == "stdin":
			input = append(input, argument)
		case name == "args" || name == "cmd" || name == "" && (i == 0 || !isRecord(s.Kid(i+1))):
			words = append(words, argument)
		}
	}
	words = spread(words)
	command := joined(words, " ")
	if len(words) > 1 && words[0].isKnown && isFixed(command.text) {
		return value{text: command.text, hidden: words[0].hidden, from: words[0].from}
	}
	if interpreter.MatchString(command.text) {
		command.draw(derivedFrom(input...))
	}
	return command
}

func isRecord(n *syntax.Node) bool {
	return n.Kind == syntax.List && n.Kid(0).Kind == syntax.Pair
}

var address = regexp.MustCompile(`://|^[\w-]+(\.[\w-]+)+(:\d+)?$`)

// addressOf picks the operand that looks like an address. All of them may be sent.
func addressOf(operands []value) value {
	v := derivedFrom(operands...)
	v.from &^= Decoded
	operands = spread(operands)
	if i := slices.IndexFunc(operands, func(operand value) bool { return address.MatchString(operand.text) }); i >= 0 {
		v.text, v.hidden = operands[i].text, operands[i].hidden
		v.from |= operands[i].from & Decoded
	} else if i := slices.IndexFunc(operands, func(operand value) bool { return operand.parameters != 0 && operand.text != "" }); i >= 0 {
		v.text = operands[i].text
	} else if first := at(operands, 0); first.from.Has(Decoded) && !first.from.Has(^Decoded) && first.parameters == 0 {
		v.from, v.hidden = v.from|Decoded, true
	}
	return v
}

// One version's reading parses maxEvaluated texts of code, and walks maxEvaluations bytes of them. Any more are plain evaluations.
const maxEvaluated, maxEvaluations = 2000, 1 << 20

// evaluate reads a text that is run as code, and reports whether that is all there is to it.
func (w *walker) evaluate(n *syntax.Node, code value) bool {
	if !code.isKnown || code.from&^Decoded != 0 || code.parameters != 0 || w.parse == nil || w.evaluations > maxEvaluations {
		return false
	}
	if len(w.evaluating) == maxPath || slices.Contains(w.evaluating, code.text) {
		return false
	}
	w.evaluations += len(code.text)
	tree, asked := w.evaluated[code.text]
	if !asked && len(w.evaluated) < maxEvaluated {
		tree = w.parse(strings.Join(slices.Concat(w.names["prologue"], []string{code.text}), " "))
		w.evaluated[code.text] = tree
	}
	around := w.pinned
	w.pinned = w.line(n)
	w.evaluating = append(w.evaluating, code.text)
	w.eval(tree)
	w.evaluating = w.evaluating[:len(w.evaluating)-1]
	w.pinned = around
	return tree != nil && !code.hidden && !code.from.Has(Decoded)
}
