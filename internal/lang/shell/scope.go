package shell

import "slices"

// These are kept as variables, by names that no script can give one.
const (
	arguments = "@"
	// output is set while what the script prints is of use to it.
	output    = "|"
	contentOf = ">"
	aliasOf   = "="
)

const (
	blanks = " \t\n"
	// home is that of whoever runs the script.
	home = "/home/" + unknown
)

// scope holds what the variables can be at one point of a script.
type scope struct {
	meter
	variables map[string]values
	// undo holds, for each branch that is being followed, what its variables were before it.
	undo []map[string]values
	// locals holds the same for each function.
	locals []map[string]values
	// mayHaveLeft is set after return, break or continue, since what follows those may not run.
	mayHaveLeft bool
}

func newScope() *scope {
	return &scope{
		meter:     meter{telling: map[string]bool{}},
		variables: map[string]values{"HOME": {home}, "IFS": {blanks}, "DPKG_ROOT": nothing, "SHELL": {"/bin/sh"}, "BASH": {"/bin/bash"}},
	}
}

func (s *scope) get(name string) values {
	if v := s.variables[name]; v != nil {
		return v
	}
	return anything
}

func (s *scope) set(name string, v values) {
	if s.mayHaveLeft {
		v = s.either(s.variables[name], v)
	}
	s.put(name, v)
}

func (s *scope) put(name string, v values) {
	if len(s.undo) > 0 {
		remember(s.undo[len(s.undo)-1], name, s.variables[name])
	}
	s.variables[name] = v
}

func remember(earlier map[string]values, name string, v values) {
	if _, known := earlier[name]; !known {
		earlier[name] = v
	}
}

func (s *scope) declareLocal(name string) {
	if len(s.locals) > 0 {
		remember(s.locals[len(s.locals)-1], name, s.variables[name])
	}
}

// within puts back the variables that are declared local meanwhile.
func (s *scope) within(body func()) {
	s.locals = append(s.locals, map[string]values{})
	body()
	for name, v := range s.locals[len(s.locals)-1] {
		s.put(name, v)
	}
	s.locals = s.locals[:len(s.locals)-1]
}

// oneOf follows each branch from the same start. Afterwards a variable can be what any of them left.
// It reports whether that is more than before.
func (s *scope) oneOf(branches ...func()) (grew bool) {
	left, changers := map[string]values{}, map[string]int{}
	before, after := s.mayHaveLeft, s.mayHaveLeft
	for _, branch := range branches {
		s.undo, s.mayHaveLeft = append(s.undo, map[string]values{}), before
		branch()
		for name, old := range s.undo[len(s.undo)-1] {
			left[name], s.variables[name] = append(left[name], s.variables[name]...), old
			changers[name]++
			s.work += stepWork
		}
		s.undo, after = s.undo[:len(s.undo)-1], after || s.mayHaveLeft
	}
	s.mayHaveLeft = after
	for name, v := range left {
		if len(v) == 0 {
			continue
		}
		if changers[name] < len(branches) {
			v = append(v, s.get(name)...)
		}
		v = s.either(v)
		grew = grew || name != output && !slices.Equal(v, s.variables[name])
		s.put(name, v)
	}
	return grew
}

// maybe follows what may not run, or runs in a process of its own.
func (s *scope) maybe(branch func()) (grew bool) {
	return s.oneOf(branch, func() {})
}

// capture returns what some statements print.
func (s *scope) capture(body func()) values {
	outer := s.variables[output]
	s.put(output, nothing)
	body()
	printed := s.get(output)
	s.put(output, outer)
	return printed
}

func (s *scope) print(v values) {
	if sofar := s.variables[output]; sofar != nil {
		s.put(output, s.join(sofar, v))
	}
}
