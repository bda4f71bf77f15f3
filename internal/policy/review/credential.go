package review

import (
	"strings"
	"time"
)

// Role is what someone who has signed in may do.
type Role string

const (
	// Viewer may read everything.
	Viewer Role = "viewer"
	// Reviewer may also decide.
	Reviewer Role = "reviewer"
)

// ParseRole reads a role's name in any letter case.
func ParseRole(name string) (Role, error) {
	if role := Role(strings.ToLower(strings.TrimSpace(name))); role == Viewer || role == Reviewer {
		return role, nil
	}
	return "", Invalid.Refuse("%.40q is no role; choose viewer or reviewer", name)
}

// Use says where a secret is good.
type Use string

const (
	// Link is good for starting one session.
	Link Use = "link"
	// Session is good in a browser's cookie.
	Session Use = "session"
	// Token is good in an Authorization header, and for starting sessions.
	Token Use = "token"
)

// Credential is what a secret proves. The secret itself is never stored.
type Credential struct {
	Use     Use       `json:"use"`
	Name    string    `json:"name"`
	Via     string    `json:"via"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

// Person returns who holds the credential.
func (c Credential) Person() Person {
	return Person{Name: c.Name, Via: c.Via}
}

// Expired reports whether the credential's time is up.
func (c Credential) Expired(now time.Time) bool {
	return !c.Expires.IsZero() && !c.Expires.After(now)
}
