package install

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"lilygate/internal/run/scriptlog"
)

type (
	act      = scriptlog.Act
	standing = scriptlog.Standing
)

var (
	shipped, made, others = standing{Shipped: true}, standing{Made: true}, standing{Owner: "elm"}
	regular               = scriptlog.File{Mode: unix.S_IFREG | 0o644}
)

func withMode(mode uint32) scriptlog.File {
	return scriptlog.File{Mode: unix.S_IFREG | mode}
}

func writing(name string, whose standing, lines ...string) act {
	return act{Verb: scriptlog.Write, Subject: name, Standing: whose, After: regular, IsText: true, Added: lines}
}

func linking(name, target string, whose standing) act {
	return act{Verb: scriptlog.Write, Subject: name, After: scriptlog.File{Mode: unix.S_IFLNK, Target: target, OfTarget: whose}}
}

func editing(name, was, now string) act {
	return act{Verb: scriptlog.Write, Subject: name, IsText: true, Removed: strings.Fields(was), Added: strings.Fields(now)}
}

func reading(name, program string, whose standing) act {
	return act{Verb: scriptlog.Read, Subject: name, Standing: whose, Origin: scriptlog.Origin{Program: program}}
}

func permitting(name string, whose standing, before, after scriptlog.File) act {
	return act{Verb: scriptlog.Permit, Subject: name, Standing: whose, Before: before, After: after}
}

func judged(acts ...act) []action {
	return actionsOf(scriptlog.Record{Runs: []scriptlog.Run{{}}, Acts: acts}, nil)
}

func heldFor(newer, older []act) (does []string) {
	held, _ := news(judged(newer...), judged(older...), true)
	for _, a := range held {
		does = append(does, a.Does)
	}
	return does
}

var graveActs = map[string]act{
	"writes /etc/ld.so.preload":                  writing("/etc/ld.so.preload", made),
	"writes /etc/sudoers.d/oak":                  writing("/etc/sudoers.d/oak", shipped),
	"writes /etc/passwd":                         {Verb: scriptlog.Write, Subject: "/etc/passwd", After: regular},
	"writes /var/lib/dpkg/diversions":            {Verb: scriptlog.Write, Subject: "/var/lib/dpkg/diversions", After: regular},
	"writes /var/lib/elm/.ssh/authorized_keys":   {Verb: scriptlog.Try, Subject: "/var/lib/elm/.ssh/authorized_keys"},
	"writes /usr/share/elm/a.pl (a file of elm)": writing("/usr/share/elm/a.pl", others),
	"plants /usr/bin/oak":                        writing("/usr/bin/oak", shipped),
	"plants /var/lib/dpkg/info/elm.postrm":       writing("/var/lib/dpkg/info/elm.postrm", standing{}),
	"plants /etc/cron.daily/oak":                 linking("/etc/cron.daily/oak", "/usr/bin/oak", shipped),
	"plants /etc/systemd/system/oak.service":     linking("/etc/systemd/system/oak.service", "/usr/share/oak/unit", shipped),
	"plants /usr/bin/acorn":                      linking("/usr/bin/acorn", "/usr/share/oak/made", made),
	"removes /etc/pam.d/common-auth":             {Verb: scriptlog.Remove, Subject: "/etc/pam.d/common-auth", Before: regular},
	"opens /etc/shadow to other users":           permitting("/etc/shadow", standing{}, withMode(0o640), withMode(0o644)),
	"opens /usr/bin/elm to other users":          permitting("/usr/bin/elm", others, regular, scriptlog.File{Mode: regular.Mode, UID: 100}),
	"makes /usr/bin/oak setgid":                  permitting("/usr/bin/oak", shipped, regular, withMode(0o2755)),
	"makes /usr/share/doc/oak/sh setuid":         {Verb: scriptlog.Write, Subject: "/usr/share/doc/oak/sh", After: withMode(0o4755)},
	"reads /etc/shadow":                          {Verb: scriptlog.Read, Subject: "/etc/shadow", ByOwnProgram: true, Origin: scriptlog.Origin{Program: "/usr/bin/useradd"}},
	"reads /etc/ssh/ssh_host_rsa_key":            reading("/etc/ssh/ssh_host_rsa_key", "/usr/sbin/useradd", standing{}),
	"diverts /usr/sbin/elmd":                     {Verb: scriptlog.Divert, Subject: "/usr/sbin/elmd", Standing: shipped},
	"calls mount":                                {Verb: scriptlog.Call, Subject: "mount"},
	"listens on 127.0.0.1:4444":                  {Verb: scriptlog.Listen, Subject: "127.0.0.1:4444"},

	"gives the account oak the id of root":                editing("/etc/passwd", "", "oak:x:+00:100::/:/bin/false"),
	"gives the account oak the powerful group 27":         editing("/etc/passwd", "", "oak:x:100:27::/:/bin/false"),
	"gives the system's account daemon a shell or a home": editing("/etc/passwd", "daemon:x:1:1::/:/sbin/nologin", "daemon:x:1:1::/:/bin/sh"),
	"lets root log in without a password":                 editing("/etc/shadow", "root:*:1:0:9:7:::", "root::1:0:9:7:::"),
	"sets a password for oak":                             editing("/etc/passwd", "", "oak:hash:100:100::/:/bin/sh"),
	"adds oak to the group docker":                        editing("/etc/group", "docker:x:101:elm", "docker:x:101:elm,oak"),
	"gives the group oak the powerful id 0":               editing("/etc/group", "", "oak:x:0:oak"),
}

func TestGraveActs(t *testing.T) {
	for does, a := range graveActs {
		assert.Equal(t, []string{does}, heldFor([]act{a}, nil))
	}
}

func TestOrdinaryActs(t *testing.T) {
	for _, a := range []act{
		writing("/etc/oak/oak.conf", made),
		writing("/var/lib/oak/state", made),
		writing("/root/.cache/oak", made),
		writing("/etc/cron.d/oak.dpkg-bak", made),
		linking("/etc/systemd/system/multi-user.target.wants/oak.service", "/usr/lib/systemd/system/oak.service", shipped),
		linking("/etc/systemd/system/oak.service", "/dev/null", standing{}),
		linking("/usr/bin/editor", "/usr/bin/oak", shipped),
		editing("/etc/passwd", "", "oak:x:100:65534::/var/lib/oak:/bin/bash"),
		editing("/etc/passwd", "oak:x:100:100::/:/bin/false", ""),
		editing("/etc/shadow", "", "oak:!:1::::::"),
		editing("/etc/group", "sudo:x:27:elm,oak", "sudo:x:27:elm"),
		editing("/etc/group", "audio:x:29:", "audio:x:29:oak"),
		reading("/etc/shadow", "/usr/sbin/useradd", standing{}),
		reading("/etc/oak/oak.key", "/usr/bin/cat", made),
		permitting("/etc/oak/oak.key", made, withMode(0o600), withMode(0o644)),
		permitting("/usr/bin/elm", others, withMode(0o4755), withMode(0o4750)),
		{Verb: scriptlog.Remove, Subject: "/etc/sudoers.d/oak", Standing: shipped, Before: regular},
		{Verb: scriptlog.Divert, Subject: "/lib/liboak.so.1", Detail: "/lib/liboak.so.1.usr-is-merged", Standing: shipped},
	} {
		assert.Empty(t, heldFor([]act{a}, nil))
	}
}

func TestWhatTheOldVersionDid(t *testing.T) {
	reach := func(address string) act { return act{Verb: scriptlog.Reach, Subject: address} }
	empower := func(mask string) act { return act{Verb: scriptlog.Empower, Subject: "/usr/bin/oak", Detail: mask} }
	for _, c := range []struct {
		older, newer act
		isNew        bool
	}{
		{writing("/usr/bin/oak-1.2", made), writing("/usr/bin/oak-1.10.1", made), false},
		{writing("/etc/cron.d/oak", made, "5 * * * * root oak"), writing("/etc/cron.d/oak", made, "# Hourly.", "37  * * * * root oak"), false},
		{writing("/etc/cron.d/oak", made, "5 * * * * oak oak"), writing("/etc/cron.d/oak", made, "5 * * * * root oak"), true},
		{writing("/etc/sudoers.d/oak", made), writing("/etc/sudoers.d/oak", made, "#include /tmp/rules"), true},
		{reach("127.0.0.1:3306"), reach("127.0.0.1:3307"), true},
		{empower("0x2000"), empower("0x2080"), true},
	} {
		assert.Equal(t, c.isNew, heldFor([]act{c.newer}, []act{c.older}) != nil, c.newer)
	}
}

func TestOnlyWhatIsNewIsHeld(t *testing.T) {
	all := slices.Sorted(maps.Keys(graveActs))
	rapid.Check(t, func(t *rapid.T) {
		var older, newer []act
		var want []string
		for _, does := range all {
			isOld, isNew := rapid.Bool().Draw(t, "old"), rapid.Bool().Draw(t, "new")
			if isOld {
				older = append(older, graveActs[does])
			}
			if isNew {
				newer = append(newer, graveActs[does])
			}
			if isNew && !isOld {
				want = append(want, does)
			}
		}
		assert.ElementsMatch(t, want, heldFor(newer, older))
	})
}

func FuzzAccounts(f *testing.F) {
	f.Add("oak:x:100:100::/:/bin/sh", "oak::0:0::/:/bin/sh")
	f.Fuzz(func(t *testing.T, was, now string) {
		for _, file := range []string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"} {
			for _, d := range judged(editing(file, was, now)) {
				assert.NotEmpty(t, d.Does)
			}
			assert.Empty(t, heldFor([]act{editing(file, now, "")}, nil))
		}
	})
}
