package capability

import "regexp"

const (
	deciding = `(check|verify|validate|match)`
	entry    = `(pass(wd|word|phrase)|perm(s|ission)|access|cred|priv(s|ilege)|auth|login)`
)

var checking = regexp.MustCompile(`(?i)` + deciding + `_?` + entry + `|` + entry + `\w{0,8}?_?` + deciding + `|authenticate|authori[sz]e($|_)|` +
	`^(do_)?(auth|login)$|^(crypt(_r)?|getspnam(_r)?)$`)

// ChecksAccess reports whether a function's name says that it decides who is let in.
func ChecksAccess(function string) bool {
	return checking.MatchString(function)
}
