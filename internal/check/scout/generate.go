package scout

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"lilygate/internal/model/recipe"
)

var (
	//go:embed templates/calls.h
	callsHeader []byte
	//go:embed templates/harness.tmpl
	harnessText     string
	harnessTemplate = template.Must(template.New("harness").Parse(harnessText))
)

// step is a function as the template shows it. It has no Call if it is left out.
type step struct {
	Label, Symbol, Result, Types string
	Ready, Call                  string
}

// makeable returns the slots that some function fills. Any other type is taken
// for a plain structure, which its user declares.
func (l library) makeable() map[string]bool {
	slots := map[string]bool{}
	for _, f := range l.Functions {
		if f.Makes != "" && (!slices.Contains(f.Objects, f.Makes) && !borrows.MatchString(f.Name) || f.Initializes) {
			slots[f.Makes] = true
		}
	}
	return slots
}

// harness returns a target that calls the library's functions, but for those that failed.
func (l library) harness(failed map[int]bool) recipe.Target {
	var page struct {
		Library            string
		Slots              []string
		Destructors, Steps []step
		CXX                bool
	}
	destructors := map[string]string{}
	for i, f := range l.Functions {
		page.Slots = append(append(page.Slots, f.Makes), f.Objects...)
		page.CXX = page.CXX || strings.HasPrefix(f.Symbol, "_Z")
		if f.Destructor && destructors[f.Objects[0]] == "" {
			destructors[f.Objects[0]] = label(i, f)
			page.Destructors = append(page.Destructors, step{Label: label(i, f), Symbol: f.Symbol})
		}
	}
	makeable := l.makeable()
	for i, f := range l.Functions {
		s := step{Label: label(i, f)}
		if !f.Destructor && !failed[i] {
			s = f.step(s.Label, makeable, destructors[f.Makes])
		}
		page.Steps = append(page.Steps, s)
	}
	page.Library = plain(l.Name)
	page.Slots = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(page.Slots))), func(slot string) bool { return slot == "" })

	var source bytes.Buffer
	if err := harnessTemplate.Execute(&source, page); err != nil {
		panic(err) // The template is fixed, and its data are strings.
	}
	name := page.Library + map[bool]string{false: ".c", true: ".cc"}[page.CXX]
	return recipe.Target{
		Harness: name, Files: map[string][]byte{name: source.Bytes(), "calls.h": callsHeader},
		// Weak references alone would not keep the library linked.
		Libs: []string{"-Wl,--no-as-needed", l.Link},
	}
}

func label(index int, f function) string {
	return fmt.Sprintf("f%d_%s", index, plain(f.Name))
}

func (f function) step(label string, makeable map[string]bool, destructor string) step {
	s := step{Label: label, Symbol: f.Symbol, Result: f.Result, Types: "void", Ready: label}
	if len(f.Types) > 0 {
		s.Types = strings.Join(f.Types, ", ")
	}
	args := slices.Clone(f.Args)
	for i, arg := range args {
		if slot, isObject := strings.CutPrefix(arg, "slots."); isObject && slices.Contains(f.Objects, slot) && !makeable[slot] {
			args[i] = "blank(&" + arg + ")"
		}
	}
	// Only the first object is surely needed. A later one is often optional.
	if needed := f.needs(makeable); needed != "" {
		s.Ready += " && slots." + needed
	}
	s.Call = label + "(" + strings.Join(args, ", ") + ")"
	if f.Returns {
		s.Call = "slots." + f.Makes + " = " + s.Call
	}
	if f.Makes != "" && destructor != "" && !borrows.MatchString(f.Name) {
		s.Call += ", own(slots." + f.Makes + ", " + destructor + ")"
	}
	return s
}

// needs returns the slot that must be filled before the function is called, or "".
func (f function) needs(makeable map[string]bool) string {
	if len(f.Objects) > 0 && makeable[f.Objects[0]] && f.Args[0] == "slots."+f.Objects[0] {
		return f.Objects[0]
	}
	return ""
}
