package report

import (
	"slices"

	"lilygate/internal/model/capability"
)

// maxScopes is the most functions that a finding names.
const maxScopes = 32

// Scope is one capability in one function. A waiver of it outlasts changes to the function's text.
type Scope struct {
	Capability capability.Capability `json:"capability"`
	// Function is empty for a use that only a waiver of the whole finding can answer.
	Function string `json:"function"`
	// File is the base name of the function's file, in a language that ships as source.
	File string `json:"file,omitempty"`
	// OnLoad is set apart, since what a function may do when it is asked to, it may not do in every process.
	OnLoad bool `json:"on_load,omitempty"`
}

// String completes "it may ...".
func (s Scope) String() string {
	words := s.Capability.Can() + " in " + s.Function
	if s.File != "" {
		words += " of " + s.File
	}
	if s.OnLoad {
		words += ", when it is loaded"
	}
	return Printable(words)
}

// AddScope records that a function has a new use. The function is "" if it has no name.
func (g *Gain) AddScope(use capability.Use, function, file string) {
	scope := Scope{Capability: use.Capability, Function: function, File: file, OnLoad: use.Entry == capability.OnLoad}
	// Leave to start a program is no leave to fetch a script and run it.
	if capability.IsTelling(use) || len(g.Scopes) >= maxScopes && !slices.Contains(g.Scopes, scope) {
		scope = Scope{Capability: use.Capability}
	}
	if !slices.Contains(g.Scopes, scope) {
		g.Scopes = append(g.Scopes, scope)
	}
}

// Scopes returns those whose waivers together answer the finding. There are none unless it is known by
// reading, waits for no secret, and has every one of its new uses in a function with a name.
func (f Finding) Scopes() []Scope {
	g := f.Gain
	if g == nil || g.Guard != nil || f.Newcomer != "" || slices.ContainsFunc(g.Scopes, func(s Scope) bool { return s.Function == "" }) {
		return nil
	}
	return g.Scopes
}
