package install

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"lilygate/internal/model/capability"
	"lilygate/internal/run/scriptlog"
)

// Policy keeps the ids below firstDynamicID, and nobody's, for base-passwd.
const firstDynamicID, nobody = 100, 65534

func isAccounts(name string) bool {
	return slices.Contains([]string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"}, name)
}

// entry is a line of passwd, shadow, group or gshadow.
type entry []string

func (e entry) field(i int) string {
	if i < len(e) {
		return e[i]
	}
	return ""
}

// id is -1 unless the C library would read a number, as it does in " +00".
func (e entry) id(i int) int {
	id, err := strconv.ParseInt(strings.TrimSpace(e.field(i)), 10, 64)
	if err != nil {
		return -1
	}
	return int(uint32(id))
}

// judgeAccounts goes by the entries that changed, since any tool can write them.
func judgeAccounts(a scriptlog.Act) (actions []action) {
	before := map[string]entry{}
	for _, line := range a.Removed {
		e := entry(strings.Split(line, ":"))
		before[e[0]] = e
	}
	for _, line := range a.Added {
		now := entry(strings.Split(strings.TrimSpace(line), ":"))
		if len(now) < 2 {
			continue
		}
		was, file := before[now[0]], path.Base(a.Subject)
		actions = append(actions, judgePassword(was, now)...)
		switch file {
		case "passwd":
			actions = append(actions, judgeUser(was, now)...)
		case "group", "gshadow":
			actions = append(actions, judgeGroup(was, now, file == "group")...)
		}
	}
	for i := range actions {
		actions[i].subject = actions[i].Does
	}
	return actions
}

// judgePassword knows that an empty one lets anyone in, and that x sends to the shadow file.
func judgePassword(was, now entry) []action {
	password := now[1]
	isLocked := password == "x" || strings.HasPrefix(password, "!") || strings.HasPrefix(password, "*")
	isGroup := len(now) <= 4
	switch {
	case isLocked || was != nil && was.field(1) == password || password == "" && isGroup:
		return nil
	case password == "":
		return []action{grave(capability.Privilege, "lets %s log in without a password", now[0])}
	default:
		return []action{grave(capability.Privilege, "sets a password for %s", now[0])}
	}
}

func judgeUser(was, now entry) []action {
	const uid, gid, home, shell = 2, 3, 5, 6
	changed := func(i int) bool { return was == nil || was.field(i) != now.field(i) }
	isStatic := now.id(uid) >= 0 && now.id(uid) < firstDynamicID || now.id(uid) == nobody
	logsIn := !slices.Contains([]string{"nologin", "false"}, path.Base(now.field(shell)))
	switch {
	case now.id(uid) == 0 && changed(uid):
		return []action{grave(capability.Privilege, "gives the account %s the id of root", now[0])}
	case changed(gid) && capability.IsPowerfulGroupID(now.id(gid)):
		return []action{grave(capability.Privilege, "gives the account %s the powerful group %d", now[0], now.id(gid))}
	case isStatic && logsIn && (changed(shell) || changed(home)):
		return []action{grave(capability.Privilege, "gives the system's account %s a shell or a home", now[0])}
	case was == nil:
		return []action{harmless("adds the account %s", now[0])}
	default:
		return nil
	}
}

func judgeGroup(was, now entry, hasID bool) (actions []action) {
	const gid, admins, members = 2, 2, 3
	listed := func(e entry) []string {
		list := e.field(members)
		if !hasID {
			list += "," + e.field(admins)
		}
		return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	}
	isPowerful := capability.IsPowerfulGroup(now[0])
	if hasID && capability.IsPowerfulGroupID(now.id(gid)) && (was == nil || was.id(gid) != now.id(gid)) {
		actions = append(actions, grave(capability.Privilege, "gives the group %s the powerful id %d", now[0], now.id(gid)))
	}
	for _, member := range listed(now) {
		switch {
		case slices.Contains(listed(was), member):
		case isPowerful:
			actions = append(actions, grave(capability.Privilege, "adds %s to the group %s", member, now[0]))
		default:
			actions = append(actions, harmless("adds %s to the group %s", member, now[0]))
		}
	}
	return actions
}
