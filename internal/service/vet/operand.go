package vet

import (
	"fmt"
	"path/filepath"
	"strings"

	"lilygate/internal/debian/source"
)

// Operand names a release as a user does: by a file's path, SOURCE/SUITE or
// SOURCE=VERSION.
type Operand struct {
	Path                   string
	Source, Suite, Version string
}

// OperandError is a release that the user named wrongly, or that does not exist.
type OperandError struct {
	Err error
}

func (e *OperandError) Error() string { return e.Err.Error() }
func (e *OperandError) Unwrap() error { return e.Err }

func operandErrorf(format string, args ...any) error {
	return &OperandError{Err: fmt.Errorf(format, args...)}
}

// ParseOperand reads one of vet's operands.
func ParseOperand(text string) (Operand, error) {
	if strings.EqualFold(filepath.Ext(text), ".dsc") {
		return Operand{Path: text}, nil
	}
	return parseName(text, "a .dsc file")
}

// ParseBuiltOperand reads one of screen's operands.
func ParseBuiltOperand(text string) (Operand, error) {
	if source.IsDeb(text) || strings.EqualFold(filepath.Ext(text), ".changes") {
		return Operand{Path: text}, nil
	}
	if strings.EqualFold(filepath.Ext(text), ".dsc") {
		return Operand{}, operandErrorf("%.100q has no binary packages; give its .changes file, or use lilygate vet, which builds it", text)
	}
	return parseName(text, "a .deb or .changes file")
}

func parseName(text, files string) (Operand, error) {
	if i := strings.IndexAny(text, "/="); i > 0 && i < len(text)-1 && !strings.HasPrefix(text, ".") {
		// Source and suite names are lower-case by policy; versions are not.
		operand := Operand{Source: strings.ToLower(text[:i])}
		if text[i] == '=' {
			operand.Version = text[i+1:]
			return operand, nil
		}
		if operand.Suite = strings.ToLower(text[i+1:]); !strings.ContainsAny(operand.Suite, "/=") {
			return operand, nil
		}
	}
	return Operand{}, operandErrorf("%.100q names no release; write SOURCE/SUITE, SOURCE=VERSION, or the path of %s", text, files)
}
