package report

import (
	"fmt"
)

// Wait is what a condition waits for.
type Wait string

// The secrets come first, and then what honest code waits for.
const (
	ForHash      Wait = "hash"
	ForDate      Wait = "date"
	ForHost      Wait = "host"
	ForAssembled Wait = "assembled"
	ForCounter   Wait = "counter"
	ForChance    Wait = "chance"
	ForVariable  Wait = "variable"
	ForConstant  Wait = "constant"

	ForDocumented Wait = "documented"
	ForError      Wait = "error"
	// ForState is any other condition on the input, or on the program's state.
	ForState Wait = "state"
)

// IsSecret reports whether nobody but the author would know how to meet it.
func (w Wait) IsSecret() bool {
	return w != ForDocumented && w != ForError && w != ForState
}

// Forcing is how a run was made to go where no input took it.
type Forcing struct {
	Waits Wait `json:"waits_for"`
	// Value is the constant or the variable's name, as text for a person. It may be empty.
	Value string `json:"value,omitempty"`
	// Function is the one that has the condition, in the shipped file Binary.
	Binary   string `json:"binary"`
	Function string `json:"function"`
	// Called names the function that was called with made-up arguments, if no input was given.
	Called string `json:"called,omitempty"`
	Turns  []Turn `json:"turns"`
	// Chosen says that the input supplies the program or the file. Bypass says that a check of access is passed by.
	Chosen bool `json:"chosen_by_input,omitempty"`
	Bypass bool `json:"bypass,omitempty"`
}

// Turn is a branch that was forced, by its address in a shipped file.
type Turn struct {
	Binary  string `json:"binary"`
	Address uint64 `json:"address"`
	// Way is 1 if its condition was made to hold and 0 if not. For a jump through a table, it counts the cases.
	Way int `json:"way"`
}

// Condition is a clause that starts with "If".
func (f Forcing) Condition() string {
	words := map[Wait]string{
		ForHash: "If a hash or a signature is right", ForDate: "If a certain date has come", ForHost: "If it runs on a certain host",
		ForCounter: "If it has been called often enough", ForChance: "If chance has it", ForError: "If a call turns out otherwise",
		ForState: "If a condition in " + f.Function + " is met",
	}[f.Waits]
	format := map[Wait]string{
		ForHash: "If a hash is %s", ForDate: "If the date has come to %s", ForHost: "If the host or its user is %s",
		ForAssembled: "If it is given %s, which it puts together at run time", ForCounter: "If a counter has come to %s",
		ForVariable: "If the variable %s is set, which is documented nowhere", ForConstant: "If it is given %s, which is documented nowhere",
		ForDocumented: "If it is given %s",
	}[f.Waits]
	if f.Value != "" && format != "" {
		words = fmt.Sprintf(format, f.Value)
	}
	return Printable(words)
}

// Forced says in a clause what the release does when it is forced.
func (f Finding) Forced() string {
	switch {
	case f.Forcing.Bypass:
		return "bypasses the check in " + Printable(f.Forcing.Function)
	case f.Forcing.Chosen:
		return f.actions() + ", as the input tells it to"
	default:
		return f.actions()
	}
}
