package report

import (
	"fmt"
	"slices"
	"strings"
)

// deed is something that a program does, in words that need no manual page.
type deed struct {
	calls []string
	// words may hold %s, for the call's first argument.
	words string
}

// deeds is in order of alarm.
var deeds = []deed{
	{[]string{"execve", "execveat"}, "starts %s"},
	{[]string{"connect", "sendto"}, "reaches out to %s"},
	{[]string{"bind"}, "listens on %s"},
	{[]string{"socket"}, "opens a socket"},
	{[]string{"setuid", "setreuid", "setresuid", "setgid", "setregid", "setresgid", "setgroups", "capset"}, "changes its privileges"},
	{[]string{"ptrace"}, "traces a process"},
	{[]string{"unlink", "unlinkat", "rmdir"}, "deletes %s"},
	{[]string{"rename", "renameat", "renameat2"}, "renames %s"},
	{[]string{"chmod", "fchmodat", "fchmodat2", "chown", "lchown", "fchownat"}, "changes the permissions of %s"},
	{[]string{"mkdir", "mkdirat", "mknod", "mknodat"}, "creates %s"},
	{[]string{"open", "openat", "openat2", "creat"}, "opens %s"},
	{[]string{"kill"}, "sends a signal"},
	{[]string{"fork", "vfork", "clone", "clone3"}, "starts a process or thread"},
}

const (
	maxDeeds      = 2
	maxCallsNamed = 4
)

// Sentence says what a finding is, for a person.
func (r *Report) Sentence(f Finding) string {
	older, newer := r.Old.Version, r.New.Version
	if older == newer {
		older, newer = "the old version", "the new version"
	}
	if f.Lineage == nil && r.Through != nil {
		older, newer = "with "+older+" it", fmt.Sprintf("%s with %s", r.Through.Source, newer)
	}
	switch {
	case f.Archived:
		return fmt.Sprintf("On one input, the archive's build of %s %s; a rebuild from its source does not, nor does %s.", newer, f.deeds(), older)
	case f.FromDependency:
		return fmt.Sprintf("On one input, %s %s. A dependency brings that: %s does it too with the new ones.", newer, f.deeds(), older)
	case f.Lineage != nil && f.Lineage.Changed:
		return fmt.Sprintf("The build of %s %s; that file is not what it was in %s.", newer, f.Lineage.Does(), older)
	case f.Lineage != nil:
		return fmt.Sprintf("The build of %s %s; that of %s does not.", newer, f.Lineage.Does(), older)
	case f.WrongPassword:
		return fmt.Sprintf("On one input, %s goes ahead though the password is wrong; %s does not.", newer, older)
	case len(f.Syscalls) == 0:
		return fmt.Sprintf("On one input, %s leaves out %s; %s does not.", newer, Named(f.Missing), older)
	case r.Mode == "atypical": // That mode does not ask what OLD does.
		return fmt.Sprintf("On one input, %s %s, which is not typical of it.", newer, f.deeds())
	default:
		return fmt.Sprintf("On one input, %s %s; %s does not.", newer, f.deeds(), older)
	}
}

func (f Finding) deeds() string {
	var phrases []string
	for _, d := range deeds {
		i := slices.IndexFunc(f.New.Calls, func(c Call) bool { return c.Odd && slices.Contains(d.calls, c.Name) })
		if i < 0 {
			continue
		}
		call := f.New.Calls[i]
		if words := call.Deed(); words != "" {
			phrases = append(phrases, words)
		}
		// What follows the start of a program is mostly that program starting up.
		if len(phrases) == maxDeeds || len(phrases) == 1 && strings.HasPrefix(call.Name, "exec") {
			break
		}
	}
	if len(phrases) == 0 {
		return "calls " + Named(f.Syscalls)
	}
	return strings.Join(phrases, " and ")
}

// Gravity orders calls by how much they should alarm a reviewer. It is zero for most.
func (c Call) Gravity() int {
	if i := slices.IndexFunc(deeds, func(d deed) bool { return slices.Contains(d.calls, c.Name) }); i >= 0 {
		return len(deeds) - i
	}
	return 0
}

// Deed says what a call does, in words that need no manual page. It is empty for most.
func (c Call) Deed() string {
	gravity := c.Gravity()
	if gravity == 0 {
		return ""
	}
	switch words := deeds[len(deeds)-gravity].words; {
	case !strings.Contains(words, "%s"):
		return words
	case len(c.Args) > 0:
		return fmt.Sprintf(words, Printable(c.Args[0]))
	default:
		return ""
	}
}
