package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// operands checks a command line against the command's own usage line, in which
// an optional operand is in brackets, and flags come last.
func operands(command *cobra.Command, given []string) error {
	synopsis, _, _ := strings.Cut(command.Use, " --")
	wanted := strings.Fields(synopsis)[1:]
	switch n := len(given); {
	case n > len(wanted):
		return fmt.Errorf("%.80q is one operand too many; usage: %s", given[len(wanted)], command.UseLine())
	case n < len(wanted) && !strings.HasPrefix(wanted[n], "["):
		return fmt.Errorf("%s is missing; usage: %s", wanted[n], command.UseLine())
	}
	return nil
}
