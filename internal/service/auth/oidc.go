package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"lilygate/internal/digest"
	"lilygate/internal/policy/review"
	"lilygate/internal/state/config"
)

const providerTimeout = 20 * time.Second

// ErrNoRole means that the provider knows someone whom the configuration does not list.
var ErrNoRole = errors.New("neither a reviewer nor a viewer")

// Provider signs people in through OpenID Connect. It is found at first use, so
// that the daemon starts, and tokens work, while the provider is down.
type Provider struct {
	last atomic.Pointer[discovery]
}

// discovery is what an issuer says of itself.
type discovery struct {
	issuer string
	*oidc.Provider
}

// Attempt is the secret of one sign-in, which the browser keeps meanwhile. Its
// state, nonce and PKCE verifier all come from it.
type Attempt string

// NewAttempt returns a fresh one.
func NewAttempt() Attempt {
	return Attempt(rand.Text())
}

func (a Attempt) derive(purpose string) string {
	return string(digest.Key(purpose, string(a)))
}

// Matches reports whether the provider's answer belongs to this attempt.
func (a Attempt) Matches(state string) bool {
	return a != "" && subtle.ConstantTimeCompare([]byte(state), []byte(a.derive("state"))) == 1
}

// discover takes no lock, so that sign-ins do not queue behind one that hangs.
func (p *Provider) discover(ctx context.Context, issuer string) (*oidc.Provider, error) {
	if last := p.last.Load(); last != nil && last.issuer == issuer {
		return last.Provider, nil
	}
	found, err := oidc.NewProvider(ctx, issuer)
	if err != nil {
		return nil, fmt.Errorf("find the provider at %s: %w", issuer, err)
	}
	p.last.Store(&discovery{issuer: issuer, Provider: found})
	return found, nil
}

func (p *Provider) connect(ctx context.Context, settings *config.OIDC, callback string) (*oidc.Provider, *oauth2.Config, error) {
	secret, err := config.ReadSecret(settings.ClientSecretFile)
	if err != nil {
		return nil, nil, err
	}
	found, err := p.discover(ctx, settings.Issuer)
	if err != nil {
		return nil, nil, err
	}
	var offers struct {
		Scopes []string `json:"scopes_supported"`
	}
	scopes := []string{oidc.ScopeOpenID, "profile", "email"}
	// GitLab gives groups unasked, and refuses a scope of that name. Others need it.
	if found.Claims(&offers) == nil && slices.Contains(offers.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return found, &oauth2.Config{ClientID: settings.ClientID, ClientSecret: secret, Endpoint: found.Endpoint(), RedirectURL: callback, Scopes: scopes}, nil
}

func impatient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: providerTimeout})
}

// Begin returns where to send the browser.
func (p *Provider) Begin(ctx context.Context, settings *config.OIDC, callback string, a Attempt) (string, error) {
	_, client, err := p.connect(impatient(ctx), settings, callback)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(a.derive("state"), oidc.Nonce(a.derive("nonce")), oauth2.S256ChallengeOption(a.derive("verifier"))), nil
}

// Finish trades the code that the browser came back with for who it is.
func (p *Provider) Finish(ctx context.Context, settings *config.OIDC, callback string, a Attempt, code string) (review.Credential, error) {
	ctx = impatient(ctx)
	provider, client, err := p.connect(ctx, settings, callback)
	if err != nil {
		return review.Credential{}, err
	}
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(a.derive("verifier")))
	if err != nil {
		return review.Credential{}, fmt.Errorf("trade the provider's code: %w", err)
	}
	raw, _ := token.Extra("id_token").(string)
	identity, err := provider.Verifier(&oidc.Config{ClientID: settings.ClientID}).Verify(ctx, raw)
	if err != nil {
		return review.Credential{}, fmt.Errorf("verify the provider's token: %w", err)
	}
	if identity.Nonce != a.derive("nonce") {
		return review.Credential{}, errors.New("the provider's token is for another sign-in")
	}
	var said claims
	if err := identity.Claims(&said); err != nil {
		return review.Credential{}, err
	}
	// GitLab, and so Salsa, lists a user's groups only there.
	if _, listed := said[settings.GroupsClaim]; !listed && provider.UserInfoEndpoint() != "" {
		var more claims
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err == nil {
			err = info.Claims(&more)
		}
		if err != nil {
			return review.Credential{}, fmt.Errorf("ask the provider for groups: %w", err)
		}
		if info.Subject == identity.Subject {
			said[settings.GroupsClaim] = more[settings.GroupsClaim]
		}
	}
	return said.credential(settings)
}

// claims is what a provider says of someone.
type claims map[string]any

func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

func (c claims) credential(settings *config.OIDC) (review.Credential, error) {
	identities, email := []string{"sub:" + c.text("sub")}, ""
	if c["email_verified"] == true {
		email = strings.ToLower(c.text("email"))
		identities = append(identities, "email:"+email)
	}
	groups, _ := c[settings.GroupsClaim].([]any)
	for _, group := range append(groups, c[settings.GroupsClaim]) {
		if name, isName := group.(string); isName {
			identities = append(identities, "group:"+name)
		}
	}
	among := func(listed []string) bool {
		return slices.ContainsFunc(identities, func(identity string) bool { return slices.Contains(listed, identity) })
	}
	who := review.Credential{Name: cmp.Or(c.text("preferred_username"), c.text("nickname"), email, c.text("sub")), Via: "oidc"}
	switch {
	case among(settings.Reviewers):
		who.Role = review.Reviewer
	case among(settings.Viewers):
		who.Role = review.Viewer
	default:
		return who, fmt.Errorf("%s (sub:%s) is %w", who.Name, c.text("sub"), ErrNoRole)
	}
	return who, nil
}
