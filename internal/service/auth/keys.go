// Package auth owns the proof of who someone is: one-time links, tokens,
// sessions, and OpenID Connect.
package auth

import (
	"cmp"
	"crypto/rand"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/store"
)

// How long secrets are good for.
const (
	LinkLife    = 10 * time.Minute
	SessionLife = 12 * time.Hour
)

// ErrUnknown means that a secret proves nothing: it is wrong, spent, revoked or expired.
var ErrUnknown = errors.New("unknown or expired")

// Keys makes and checks secrets. Only their digests are stored, so a backup signs nobody in.
type Keys struct {
	Store *store.Store
}

// Order asks for a link or a token.
type Order struct {
	Use  review.Use  `json:"use"`
	Role review.Role `json:"role"`
	// Name and Expires are a token's.
	Name    string `json:"name,omitempty"`
	Expires string `json:"expires,omitempty"`
}

// Grant is a new secret, which cannot be had again.
type Grant struct {
	review.Credential
	Secret string `json:"secret"`
	// URL is a link's.
	URL string `json:"url,omitempty"`
}

var tokenName = regexp.MustCompile(`^[a-z0-9][a-z0-9@._+-]{0,63}$`)

// Grant makes a secret. A link signs in whoever asked for it.
func (k Keys) Grant(asker string, order Order, now time.Time) (Grant, error) {
	role, err := review.ParseRole(string(order.Role))
	if err != nil {
		return Grant{}, err
	}
	c := review.Credential{Use: order.Use, Via: string(order.Use), Role: role, Created: now.UTC()}
	switch order.Use {
	case review.Link:
		c.Name, c.Expires = asker, c.Created.Add(LinkLife)
	case review.Token:
		if c.Name = strings.ToLower(strings.TrimSpace(order.Name)); !tokenName.MatchString(c.Name) {
			return Grant{}, review.Invalid.Refuse("%.80q cannot name a token; use up to 64 ASCII letters, digits and @._+-", order.Name)
		}
		if c.Expires, err = review.ParseExpiry(order.Expires, now); err != nil {
			return Grant{}, err
		}
	default:
		return Grant{}, review.Invalid.Refuse("%.40q cannot be granted; ask for a link or a token", order.Use)
	}
	return k.issue(c)
}

func (k Keys) issue(c review.Credential) (Grant, error) {
	// The prefix lets a scanner for leaked secrets know one.
	grant := Grant{Credential: c, Secret: "lilygate_" + rand.Text()}
	return grant, k.Store.PutCredential(digest.Key(grant.Secret), c)
}

// Check returns what a secret proves, if it is for one of these uses.
func (k Keys) Check(secret string, now time.Time, uses ...review.Use) (review.Credential, error) {
	c, err := k.Store.Credential(digest.Key(secret), now)
	if errors.Is(err, store.ErrNotFound) || err == nil && !slices.Contains(uses, c.Use) {
		return review.Credential{}, ErrUnknown
	}
	return c, err
}

// Redeem starts a session with a token, or with a link, which is then spent.
func (k Keys) Redeem(secret string, use review.Use, now time.Time) (Grant, error) {
	c, err := k.Check(secret, now, use)
	if err == nil && use == review.Link {
		c.Expires, err = time.Time{}, k.Spend(secret)
	}
	if err != nil {
		return Grant{}, err
	}
	return k.Admit(c, now)
}

// Admit starts a session for someone who has proved who they are. It ends no
// later than that proof does.
func (k Keys) Admit(c review.Credential, now time.Time) (Grant, error) {
	if end := now.UTC().Add(SessionLife); c.Expires.IsZero() || c.Expires.After(end) {
		c.Expires = end
	}
	c.Use, c.Created = review.Session, now.UTC()
	return k.issue(c)
}

// Spend makes a secret worthless.
func (k Keys) Spend(secret string) error {
	err := k.Store.SpendCredential(digest.Key(secret))
	if errors.Is(err, store.ErrNotFound) {
		return ErrUnknown
	}
	return err
}

// List describes every secret that is good now, by name.
func (k Keys) List(now time.Time) ([]review.Credential, error) {
	all, err := k.Store.Credentials(now)
	slices.SortFunc(all, func(a, b review.Credential) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), a.Created.Compare(b.Created))
	})
	return append([]review.Credential{}, all...), err
}

// Revoke ends the token with a name, and every session and link under that name.
func (k Keys) Revoke(name string) (int, error) {
	count, err := k.Store.RevokeCredentials(strings.TrimSpace(name))
	if err == nil && count == 0 {
		err = review.Unknown.Refuse("nobody is named %.80q; lilygate token list shows the names", name)
	}
	return count, err
}
