package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
	"lilygate/internal/show/page"
)

const (
	sessionCookie = "lilygate-session"
	attemptCookie = "lilygate-attempt"
	callbackPath  = "/login/oidc/callback"
)

func (v *visit) isSecure() bool {
	return strings.HasPrefix(v.Site(), "https:")
}

// cookieName has, over https, the prefix that keeps a sibling host from setting it.
func (v *visit) cookieName(name string) string {
	if v.isSecure() {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(v.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie removes the cookie if life is negative. It is Lax, so that a link in a mail works.
func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: v.isSecure(), SameSite: http.SameSiteLaxMode,
	})
}

// plainPath has no spelling that a browser would read as another host's name.
var plainPath = regexp.MustCompile(`^(/|(/[\w+][\w+.~%-]*)+)(\?[\w+.~%=&-]*)?$`)

// local returns path if it leads to a page of this site, and else the first page.
func local(path string) string {
	const maxPath = 1024
	if len(path) > maxPath || !plainPath.MatchString(path) || strings.HasPrefix(path, "/login") {
		return "/"
	}
	return path
}

func (v *visit) goTo(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

func (v *visit) signInPage(cause error) page.SignIn {
	shown := page.SignIn{Next: local(v.r.PostFormValue("next"))}
	if !errors.Is(cause, errNoLogin) {
		shown.Problem = cause.Error()
	} else if v.r.Method == http.MethodGet {
		shown.Next = local(v.r.URL.RequestURI())
	}
	if oidc := v.desk.Config.Review.OIDC; oidc != nil {
		issuer, _ := url.Parse(oidc.Issuer) // The configuration was checked.
		shown.Provider = issuer.Hostname()
	}
	return shown
}

func unauthorized(format string, args ...any) error {
	return &statusError{http.StatusUnauthorized, fmt.Sprintf(format, args...)}
}

func (v *visit) enter(session auth.Grant, next string) error {
	v.setCookie(sessionCookie, session.Secret, time.Until(session.Expires))
	v.Audit(session.Name, fmt.Sprintf("signed in as a %s, by %s", session.Role, session.Via))
	// A link leads to the first page, and whoever follows one may have left a decision half made.
	if kept, found := v.drafts.find(v.cookie(draftCookie), ""); found {
		next = kept.place
	}
	return v.goTo(local(next))
}

func (v *visit) redeem(secret string, use review.Use, next, advice string) error {
	session, err := v.keys().Redeem(strings.TrimSpace(secret), use, time.Now())
	if errors.Is(err, auth.ErrUnknown) {
		return unauthorized("that %s is %v; %s", use, err, advice)
	} else if err != nil {
		return err
	}
	return v.enter(session, next)
}

func (v *visit) followLink() error {
	if v.r.Method == http.MethodHead {
		return nil // Something is only looking, and must not spend it.
	}
	return v.redeem(v.r.PathValue("secret"), review.Link, "/", "each works once, so ask for another")
}

func (v *visit) takeToken() error {
	return v.redeem(v.r.PostFormValue("token"), review.Token, v.r.PostFormValue("next"), "ask the admin for another")
}

func (v *visit) signOut() error {
	if err := v.keys().Spend(v.session); err != nil && !errors.Is(err, auth.ErrUnknown) {
		return err
	}
	v.setCookie(sessionCookie, "", -time.Second)
	return v.goTo("/")
}

var errNoProvider = unauthorized("no OpenID Connect provider is configured")

func (v *visit) beginOIDC() error {
	settings, attempt := v.desk.Config.Review.OIDC, auth.NewAttempt()
	if settings == nil {
		return errNoProvider
	}
	address, err := v.provider.Begin(v.r.Context(), settings, v.Site()+callbackPath, attempt)
	if err != nil {
		return v.providerFailed(err)
	}
	v.setCookie(attemptCookie, string(attempt)+"."+url.QueryEscape(local(v.r.FormValue("next"))), auth.LinkLife)
	return v.goTo(address)
}

func (v *visit) finishOIDC() error {
	settings := v.desk.Config.Review.OIDC
	secret, next, _ := strings.Cut(v.cookie(attemptCookie), ".")
	switch {
	case settings == nil:
		return errNoProvider
	case !auth.Attempt(secret).Matches(v.r.FormValue("state")):
		return unauthorized("this sign-in did not start in this browser, or took too long; start again at %s", v.Site())
	}
	if v.setCookie(attemptCookie, "", -time.Second); v.r.FormValue("code") == "" {
		return unauthorized("the provider did not sign you in (%.80s); try again", v.r.FormValue("error"))
	}
	who, err := v.provider.Finish(v.r.Context(), settings, v.Site()+callbackPath, auth.Attempt(secret), v.r.FormValue("code"))
	if errors.Is(err, auth.ErrNoRole) {
		v.Audit(who.Name, "was refused: "+err.Error())
		return unauthorized("the user %v; ask the admin to list you under [review.oidc]", err)
	} else if err != nil {
		return v.providerFailed(err)
	}
	session, err := v.keys().Admit(who, time.Now())
	if err != nil {
		return err
	}
	next, _ = url.QueryUnescape(next)
	return v.enter(session, next)
}

func (v *visit) providerFailed(cause error) error {
	v.Complain("sign someone in", cause)
	return unauthorized("signing in through the provider failed, and lilygate's journal has the cause; try again, or use a link")
}
