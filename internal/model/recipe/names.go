package recipe

import (
	"path"
	"regexp"
	"slices"
)

// Targets and harnesses become file names and arguments in the sandbox.
var plainName = regexp.MustCompile(`^\w[\w+.-]{0,63}$`)

// IsPlain reports whether a name suits a target, a file of one, or a user.
func IsPlain(name string) bool {
	return plainName.MatchString(name)
}

// IsSource reports whether a name suits a harness, or another source of one.
func IsSource(name string) bool {
	return IsPlain(name) && slices.Contains([]string{".c", ".cc", ".cpp"}, path.Ext(name))
}

// IsHeader reports whether a name suits a recipe's header.
func IsHeader(name string) bool {
	return IsPlain(name) && HasHeaderSuffix(name)
}

// HasHeaderSuffix reports whether a file of a recipe's folder goes with each harness.
func HasHeaderSuffix(name string) bool {
	return slices.Contains([]string{".h", ".hh", ".hpp"}, path.Ext(name))
}
