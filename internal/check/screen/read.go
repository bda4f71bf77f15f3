package screen

import (
	"fmt"

	"lilygate/internal/lang"
	"lilygate/internal/model/capability"
	"lilygate/internal/model/change"
	"lilygate/internal/model/report"
	"lilygate/internal/run/manifest"
)

// reading is what a shipped file's code can do.
type reading struct {
	Language lang.Language
	Uses     []capability.Use
	// Unread completes "the file ...", if it could not be read.
	Unread string
}

func cannotRead(language lang.Language) string {
	return fmt.Sprintf("is in %s, which lilygate cannot read", language)
}

func readFile(e manifest.Entry, data []byte) reading {
	r := reading{Language: lang.Identify(e.Path, e.Mode&0o111 != 0, data)}
	switch r.Language {
	case "", lang.Machine, lang.C:
	default:
		r.Unread = cannotRead(r.Language)
	}
	return r
}

// sourceFile is what reading shows of a file of the source.
type sourceFile struct {
	Language lang.Language
	Unread   string
	// Inert holds the lines that cannot act, and Conditional those that a build may leave out.
	Inert, Conditional []change.Range
	// ForProcessor and ForOtherSystem go by its name.
	ForProcessor, ForOtherSystem bool
	// Uses holds the grave ones.
	Uses []sourceUse
}

type sourceUse struct {
	capability.Use
	Conditional, ForProcessor bool
}

func readSourceFile(name string, data []byte, compiled bool) sourceFile {
	return sourceFile{Language: lang.Identify(name, false, data)}
}

func namesProcessor(string) bool         { return false }
func entryOf(capability.Use) string      { return "" }
func (s *shipment) gains() []report.Gain { return nil }
func (s *shipment) oldCapabilities() map[capability.Capability]bool {
	return map[capability.Capability]bool{}
}
