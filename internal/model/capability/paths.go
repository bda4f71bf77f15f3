package capability

import "regexp"

var (
	secret  = regexp.MustCompile(known.Paths.Secret)
	system  = regexp.MustCompile(known.Paths.System)
	private = regexp.MustCompile(known.Paths.Private)
	public  = regexp.MustCompile(known.Paths.Public)
	access  = regexp.MustCompile(known.Paths.Access)
	run     = regexp.MustCompile(known.Paths.Run)
)

// SecretIn returns as much of an absolute path as makes it a secret's, or "".
func SecretIn(path string) string {
	if found := secret.FindStringIndex(path); found != nil {
		return path[:found[1]]
	}
	return ""
}

// IsSystem reports whether writing a file can take the machine over.
func IsSystem(path string) bool {
	return system.MatchString(path)
}

// GrantsAccess reports whether a file says who may log in or be root, what goes into every process, or whom apt trusts.
func GrantsAccess(path string) bool {
	return access.MatchString(path)
}

// IsRunBySystem reports whether the system, or a user's shell, runs a file unasked or by its bare name.
func IsRunBySystem(path string) bool {
	return run.MatchString(path)
}

// IsPrivate reports whether a file may be someone's.
func IsPrivate(path string) bool {
	return private.MatchString(path) && !public.MatchString(path)
}

// OfOpening returns what opening a file by its absolute path gives.
func OfOpening(path string, writes bool) Capability {
	switch {
	case writes && IsSystem(path):
		return SystemWrite
	case SecretIn(path) != "":
		return Secret
	default:
		return Open
	}
}
