package hooks

import (
	"archive/tar"
	"path"
	"strings"

	"lilygate/internal/model/capability"
	"lilygate/internal/run/manifest"
)

const (
	setuid, setgid, sticky = 0o4000, 0o2000, 0o1000
	writableByAll          = 0o002
)

// mode reads what a file gives by its type, its mode and its name.
func (x examiner) mode(e manifest.Entry, at string) {
	state := func(l level, c capability.Capability, format string, args ...any) {
		x.state(line{}, says(l, c, format, args...).in(at))
	}
	isRoots := strings.HasPrefix(e.Owner, `"root":`) || strings.HasPrefix(e.Owner, `"":`) && strings.Contains(e.Owner, " 0:")
	switch e.Type {
	case tar.TypeChar, tar.TypeBlock:
		state(damning, capability.Privilege, "is a device node")
	case tar.TypeSymlink:
		if target := x.resolve(at); rules.Names.Guarded.MatchString(target) || capability.GrantsAccess(target) && !capability.GrantsAccess(at) {
			state(grave, capability.Secret, "is a link to %s", target)
		}
	case tar.TypeDir:
	default:
		user, group, _ := strings.Cut(strings.Fields(e.Owner + " :")[0], ":")
		if e.Mode&setuid != 0 {
			x.shippedBit(at, "setuid", user)
		}
		if e.Mode&setgid != 0 {
			x.shippedBit(at, "setgid", group)
		}
	}
	isSensitive := func() bool { return capability.GrantsAccess(at) || capability.IsRunBySystem(at) }
	switch {
	case e.Type == tar.TypeSymlink:
	case e.Mode&writableByAll != 0 && capability.IsSystem(at+"/"):
		state(damning, capability.SystemWrite, "can be written by every user")
	case e.Mode&writableByAll != 0 && (e.Type != tar.TypeDir || e.Mode&sticky == 0):
		state(grave, capability.SystemWrite, "can be written by every user")
	case !isRoots && isSensitive():
		state(grave, capability.SystemWrite, "belongs to a user other than root")
	}
	if e.Type != tar.TypeDir && isCore(at) {
		f := says(damning, capability.SystemWrite, "takes the name of the system's %s", path.Base(at))
		f.Key = "takes " + unversioned(strings.Replace(at, "/usr/sbin/", "/usr/bin/", 1))
		if isCore(x.name.Package) || x.name.Package == path.Base(at) {
			f.Level = grave // A source that builds such a package is compared with the one that did.
		}
		x.state(line{}, f)
	}
}

// bitKey is the same whether a bit is shipped, or is set by a script.
func bitKey(name, bit string) string {
	return bit + " " + unversioned(name)
}

func (x examiner) shippedBit(at, bit, owner string) {
	f := says(grave, capability.SetuidFile, "is %s %s", bit, strings.Trim(owner, `"`))
	shipped, whose := says(silent, capability.SetuidFile, "is shipped %s", bit).in(at), f.in(at)
	f.Key, whose.Level, whose.Lifts = bitKey(at, bit), silent, shipped.Key
	for _, each := range []fact{f, shipped, whose} {
		x.state(line{}, each)
	}
}
