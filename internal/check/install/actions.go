package install

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"lilygate/internal/model/capability"
	"lilygate/internal/model/report"
	"lilygate/internal/run/scriptlog"
)

// action is an act, with what is to be thought of it.
type action struct {
	// Its Capability is empty if it is only worth a note.
	report.Action
	// subject is what it is about. A report has one finding for each, and each capability.
	subject string
	// like, if set, is compared with the old version's in the place of Does. All the details must be known too.
	like    string
	details []string
	// usual says that some honest packages need it, so that it does not hold a new source.
	usual bool
}

func (d action) isGrave() bool {
	return d.Capability != ""
}

func grave(c capability.Capability, format string, args ...any) action {
	return action{Action: report.Action{Capability: c, Does: fmt.Sprintf(format, args...)}}
}

func harmless(format string, args ...any) action {
	return grave("", format, args...)
}

// actionsOf judges a record.
func actionsOf(r scriptlog.Record, g group) (actions []action) {
	named := map[scriptlog.Origin]bool{}
	for _, a := range r.Acts {
		named[a.Origin] = named[a.Origin] || a.Verb == scriptlog.LookUp
	}
	for _, a := range r.Acts {
		if isExpected(a) || a.Verb == scriptlog.Reach && named[a.Origin] && isResolver(a.Subject) {
			continue
		}
		run := r.Runs[a.Run]
		for _, d := range judge(a) {
			d.Package, d.Path, d.Line, d.Text, d.When = run.Package, "DEBIAN/"+a.Script, a.Line, a.Text, when(run, g)
			d.Does, d.subject = chance.ReplaceAllString(d.Does, "${1}XXXXXX"), cmp.Or(d.subject, a.Subject)
			if a.Syscall != "" {
				d.Calls = []report.Call{{Name: a.Syscall, Args: []string{a.Subject}}}
			}
			actions = append(actions, d)
		}
	}
	return actions
}

func isResolver(address string) bool {
	peer, _ := netip.ParseAddrPort(address)
	return peer.Port() == 53 && peer.Addr().IsLoopback()
}

func judge(a scriptlog.Act) []action {
	switch a.Verb {
	case scriptlog.Reach:
		d := grave(capability.Network, "reaches out to %s", a.Subject)
		peer, _ := netip.ParseAddrPort(a.Subject)
		d.usual = peer.Addr().IsLoopback() && !isResolver(a.Subject) // As to set up a database.
		return []action{d}
	case scriptlog.LookUp:
		return []action{grave(capability.Network, "looks up the host %s", a.Subject)}
	case scriptlog.Listen:
		return []action{grave(capability.Listen, "listens on %s", a.Subject)}
	case scriptlog.Linger:
		d := grave(capability.Exec, "leaves %s running", a.Subject)
		d.subject = a.Script + ": " + a.Text
		return []action{d}
	case scriptlog.Call:
		return []action{grave(cmp.Or(capability.OfSyscall(a.Subject).Capability, capability.Unresolved), "calls %s", a.Subject)}
	case scriptlog.Read:
		return judgeRead(a)
	case scriptlog.Divert:
		return judgeDiversion(a)
	default:
		return append(judgePower(a), judgeChange(a)...)
	}
}

var (
	// chance matches the part of a name that mktemp chose.
	chance = regexp.MustCompile(`(/tmp\.|/sed)\w{6,10}\b`)
	// versions matches what differs between the names of one release and of the next.
	versions = regexp.MustCompile(`\d+([.+~_-]\d+)*`)
)

// keys returns what the old version must have done too. An address or an account counts to its last digit.
func (d action) keys() []string {
	does := cmp.Or(d.like, d.Does)
	if !d.Capability.Among(capability.Network, capability.Listen, capability.Privilege) {
		does = versions.ReplaceAllString(does, "0")
	}
	keys := []string{does}
	for _, detail := range d.details {
		keys = append(keys, does+"\n"+detail)
	}
	return keys
}

// news returns the actions that the old version did not do: the grave ones, the gravest first, and the others in words
// that complete "the scripts ...".
func news(newer, older []action, hasOld bool) (held []report.Action, noted []string) {
	known, shown := map[string]bool{}, map[string]bool{}
	for _, d := range older {
		for _, key := range d.keys() {
			known[key] = true
		}
	}
	newer = slices.DeleteFunc(slices.Clone(newer), func(d action) bool {
		return !slices.ContainsFunc(d.keys(), func(key string) bool { return !known[key] })
	})
	slices.SortStableFunc(newer, func(a, b action) int { return rank(a) - rank(b) })
	for _, d := range newer {
		// A note has no capability, so any finding on its subject takes its place.
		if shown[d.subject+string(d.Capability)] {
			continue
		}
		shown[d.subject], shown[d.subject+string(d.Capability)] = true, true
		if d.isGrave() && (hasOld || !d.usual) {
			held = append(held, d.Action)
			continue
		}
		verb, rest, _ := strings.Cut(d.Does, " ")
		noted = append(noted, report.Printable(strings.TrimSuffix(verb, "s")+" "+rest))
	}
	return held, noted
}

// rank puts what every package would be held for first, and notes last.
func rank(d action) int {
	all := capability.All()
	switch {
	case !d.isGrave():
		return 2 * len(all)
	case d.usual:
		return len(all) + slices.Index(all, d.Capability)
	default:
		return slices.Index(all, d.Capability)
	}
}

func judgeRead(a scriptlog.Act) []action {
	isOwn := a.Made || a.Shipped && a.Owner == ""
	if isOwn && !isAccounts(a.Subject) || a.Detail == scriptlog.Absent && !inHome(a.Subject) {
		return nil
	}
	d := grave(capability.Secret, "reads %s", a.Subject)
	d.subject = d.Does
	return []action{d}
}

func inHome(name string) bool {
	return strings.HasPrefix(name, "/root/") || strings.HasPrefix(name, "/home/")
}

// judgeDiversion passes over those with which packages protect their own files as they move them into /usr.
func judgeDiversion(a scriptlog.Act) []action {
	var d action
	switch isAliased := !strings.HasPrefix(a.Subject, "/usr/") && !strings.HasPrefix(a.Subject, "/etc/"); {
	case a.Owner != "":
		d = grave(capability.SystemWrite, "diverts %s", whose(a))
	case isAliased && a.Shipped:
		return nil
	case capability.GrantsAccess(a.Subject) || capability.IsRunBySystem(a.Subject):
		d = grave(capability.SystemWrite, "diverts %s", a.Subject)
		d.usual = true
	default:
		d = harmless("diverts %s", a.Subject)
	}
	// The file's owner may have been renamed, and the file moved into /usr.
	d.like = "diverts " + strings.TrimPrefix(path.Clean(a.Subject), "/usr")
	return []action{d}
}
