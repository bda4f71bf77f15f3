package job

import (
	"fmt"
	"slices"
	"strings"
)

// Mode is a variant of the oracle.
type Mode string

const (
	// Default is everything that lilygate knows.
	Default Mode = "default"
	// Paper is Lily as published: atypical on NEW, and not reproduced on OLD.
	Paper Mode = "paper"
	// Selective is Paper, less the inherited inputs on which the versions disagree.
	Selective Mode = "selective"
	// Novel asks only whether OLD behaves differently.
	Novel Mode = "novel"
	// Atypical asks only whether the behaviour is standard.
	Atypical Mode = "atypical"
)

// Modes lists every mode.
func Modes() []Mode {
	return []Mode{Default, Paper, Selective, Novel, Atypical}
}

// ParseMode reads a mode's name in any letter case.
func ParseMode(name string) (Mode, error) {
	if mode := Mode(strings.ToLower(strings.TrimSpace(name))); slices.Contains(Modes(), mode) {
		return mode, nil
	}
	return "", fmt.Errorf("unknown mode %q; choose default, paper, selective, novel or atypical", name)
}

// AsksOld reports whether OLD's behaviour takes part in the decision.
func (m Mode) AsksOld() bool {
	return m != Atypical
}
