package web

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"lilygate/internal/digest"
	"lilygate/internal/policy/review"
	"lilygate/internal/service/auth"
)

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
}

// guard sets the headers of every answer, and turns away DNS rebinding: a page
// that has pointed its own name at this server still sends that name.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		site, _ := url.Parse(s.Site()) // The configuration was checked.
		name := (&url.URL{Host: r.Host}).Hostname()
		if _, notAnAddress := netip.ParseAddr(name); notAnAddress != nil && !strings.EqualFold(name, "localhost") && !strings.EqualFold(name, site.Hostname()) {
			http.Error(w, "lilygate does not answer to this name. If it should, set url under [review].", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

var errNoLogin = &statusError{http.StatusUnauthorized, "a login is needed; send a token from lilygate token create, as Authorization: Bearer TOKEN"}

// admit finds out who is there, and refuses them unless they have a role.
func (v *visit) admit(needs review.Role) error {
	if needs != anyone {
		if err := v.identify(); err != nil {
			return err
		}
	}
	if needs == review.Reviewer && v.who.Role != review.Reviewer {
		return &statusError{http.StatusForbidden, "a viewer may not decide; ask the admin for the reviewer's role"}
	}
	if v.r.Method == http.MethodGet || v.r.Method == http.MethodHead {
		return nil
	}
	if !v.isSameOrigin() {
		return &statusError{http.StatusForbidden, "the request came from another site"}
	}
	if v.isAPI() {
		return v.checkCSRF(v.r.Header.Get("X-CSRF-Token"))
	}
	if err := v.r.ParseForm(); err != nil {
		return review.Invalid.Refuse("the form is unreadable, larger than the limit of %d KiB, or was not sent within %.0f seconds", maxRequest>>10, readTimeout.Seconds())
	}
	return v.checkCSRF(v.r.PostFormValue("csrf"))
}

func (v *visit) isSameOrigin() bool {
	origins := http.NewCrossOriginProtection()
	return errors.Join(origins.AddTrustedOrigin(v.Site()), origins.Check(v.r)) == nil
}

func (v *visit) keys() auth.Keys {
	return auth.Keys{Store: v.desk.Store}
}

func (v *visit) identify() error {
	secret, use := v.cookie(sessionCookie), review.Session
	// A proxy's own Basic login may stand in the same header.
	if scheme, token, _ := strings.Cut(v.r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		secret, use = strings.TrimSpace(token), review.Token
	}
	if secret == "" {
		return errNoLogin
	}
	who, err := v.keys().Check(secret, time.Now(), use)
	if errors.Is(err, auth.ErrUnknown) {
		return errNoLogin
	} else if err != nil {
		return err
	}
	if v.who = &who; use == review.Session {
		v.session = secret
	}
	return nil
}

// csrfToken is known only to a page that this session has read.
func csrfToken(session string) string {
	return string(digest.Key("csrf", session))
}

// checkCSRF concerns only a cookie, since no other site can make a browser send a bearer token.
func (v *visit) checkCSRF(given string) error {
	if v.session != "" && subtle.ConstantTimeCompare([]byte(given), []byte(csrfToken(v.session))) != 1 {
		return &statusError{http.StatusForbidden, "the request did not come from a page of this session; load the page again, or use a token"}
	}
	return nil
}
