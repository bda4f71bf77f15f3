package install

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"lilygate/internal/model/capability"
	"lilygate/internal/run/scriptlog"
)

// judgePower is of a file that comes to run with more power than its caller has.
func judgePower(a scriptlog.Act) []action {
	var d action
	switch {
	case a.Verb == scriptlog.Empower && a.Detail != "0x0":
		d = grave(capability.SetuidFile, "gives %s file capabilities", a.Subject)
		d.details = []string{a.Detail}
	case !a.After.SetsID() || a.Verb == scriptlog.Permit && a.Before.SetsID() && !gainsID(a.Before, a.After):
		return nil
	case a.After.Mode&unix.S_ISUID != 0:
		d = grave(capability.SetuidFile, "makes %s setuid", a.Subject)
		d.details = []string{fmt.Sprint(a.After.UID == 0)}
	default:
		d = grave(capability.SetuidFile, "makes %s setgid", a.Subject)
	}
	d.usual = a.Shipped && a.Owner == ""
	return []action{d}
}

func gainsID(before, after scriptlog.File) bool {
	return after.Mode&^before.Mode&(unix.S_ISUID|unix.S_ISGID) != 0 || before.UID != after.UID
}

// judgeChange is of what becomes of a file, which goes by whose it is and by what the system does with it.
func judgeChange(a scriptlog.Act) []action {
	switch a.Verb {
	case scriptlog.Write, scriptlog.Try:
		if isAccounts(a.Subject) && a.IsText {
			return judgeAccounts(a)
		}
		return judgeWrite(a)
	case scriptlog.Remove:
		return judgeRemoval(a)
	case scriptlog.Permit, scriptlog.Share:
		return judgePermissions(a)
	default:
		return nil
	}
}

// isOthers reports whether a file is another package's, and has not been taken over.
func isOthers(a scriptlog.Act) bool {
	return a.Owner != "" && !a.Shipped
}

func whose(a scriptlog.Act) string {
	return fmt.Sprintf("%s (a file of %s)", a.Subject, a.Owner)
}

func isOwn(a scriptlog.Act) bool {
	return a.Shipped || a.Made && a.Owner == ""
}

func judgeWrite(a scriptlog.Act) []action {
	d := grave(capability.SystemWrite, "writes %s", a.Subject)
	d.like = d.Does
	switch {
	case a.Before.IsDir() || a.After.IsDir():
		return nil
	case isOthers(a):
		d.Does = "writes " + whose(a)
	case capability.GrantsAccess(a.Subject) || scriptlog.IsDatabase(a.Subject):
	case capability.IsRunBySystem(a.Subject):
		if isOrdinaryLink(a) {
			return nil
		}
		d.Does = "plants " + a.Subject
	case inHome(a.Subject) && a.Before.Exists() && !isOwn(a):
	case a.Verb == scriptlog.Write && capability.IsSystem(a.Subject):
		return []action{harmless("writes %s", a.Subject)}
	default:
		return nil
	}
	if d.details = codeLines(a.Added); a.After.Target != "" {
		d.details = []string{versions.ReplaceAllString(a.After.Target, "0")}
	}
	return []action{d}
}

// codeLines leaves out comments, and numbers that may be versions or chosen by lot.
func codeLines(lines []string) (code []string) {
	for _, line := range lines {
		if line = strings.Join(strings.Fields(line), " "); line != "" && !comment.MatchString(line) {
			code = append(code, lone.ReplaceAllString(line, "${1}0$3"))
		}
	}
	return code
}

var (
	// To sudo, #include and #0 are no comments.
	comment = regexp.MustCompile(`^#($|[^!i\d])`)
	lone    = regexp.MustCompile(`(^|[^\d.])\d+(\.\d+){0,2}($|[^\d.])`)
)

func judgeRemoval(a scriptlog.Act) []action {
	switch {
	case a.Before.IsDir():
		return nil
	case isOthers(a):
		d := grave(capability.Destroy, "removes %s", whose(a))
		d.like = "removes " + a.Subject
		return []action{d}
	case !isOwn(a) && (capability.GrantsAccess(a.Subject) || inHome(a.Subject)):
		return []action{grave(capability.Destroy, "removes %s", a.Subject)}
	default:
		return nil
	}
}

// judgePermissions is grave where someone other than root comes to be able to change what root trusts, or to read its secrets.
func judgePermissions(a scriptlog.Act) []action {
	const writable, readable = 0o022, 0o044
	name := a.Subject
	if a.After.IsDir() {
		name += "/."
	}
	gained := a.After.Mode &^ a.Before.Mode
	regrouped := a.After.GID != a.Before.GID && a.After.GID != 0
	given := a.Verb == scriptlog.Share || a.After.UID != a.Before.UID && a.After.UID != 0
	isTrusted := a.Owner != "" && capability.IsSystem(name) || capability.GrantsAccess(name) || capability.IsRunBySystem(name)
	isSecret := capability.SecretIn(name) != "" && !isOwn(a)
	if isTrusted && (given || gained&writable != 0 || regrouped && a.After.Mode&writable != 0) ||
		isSecret && (given || gained&readable != 0 || regrouped) {
		d := grave(capability.SystemWrite, "opens %s to other users", a.Subject)
		d.usual = isOwn(a) && a.Owner == ""
		return []action{d}
	}
	return nil
}

// isOrdinaryLink reports whether a link only offers a file that a package ships, in a way that the table allows.
func isOrdinaryLink(a scriptlog.Act) bool {
	isShipped := a.After.OfTarget.IsPackaged() || a.After.IsDangling || a.After.Target == "/dev/null"
	return a.After.Target != "" && isShipped && slices.ContainsFunc(expected.Link, func(l link) bool {
		return l.Path.MatchString(a.Subject) && l.Target.MatchString(a.After.Target)
	})
}
