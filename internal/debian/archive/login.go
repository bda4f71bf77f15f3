package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
)

// logins chooses the login for a request, and anew for each redirect. It puts
// one in the URL and never in a header, which net/http would pass on to other
// ports and to subdomains.
type logins struct {
	conf authConf
	// first is the address as the admin wrote it, and last the one now asked for.
	first, last *url.URL
	// sent says where the last one's login is written down, if it has one. It
	// never gives the user name, which some vendors make the secret.
	sent string
}

// choose gives an address its login.
func (l *logins) choose(address *url.URL) {
	l.last, l.sent = address, ""
	address.User = nil
	if l.first.User != nil && origin(address) == origin(l.first) {
		address.User, l.sent = l.first.User, "in the uri"
	} else if entry, found := l.conf.find(address); found {
		address.User, l.sent = entry.userinfo(), "on "+entry.place
	}
}

// redirect is an [http.Client.CheckRedirect].
func (l *logins) redirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fmt.Errorf("more than the limit of %d redirects", maxRedirects)
	}
	// Some vendors put a token in the path.
	next.Header.Del("Referer")
	// A relative redirect inherits the last login, and any other is the mirror's own.
	if given := next.URL.User; given != nil && given != l.last.User {
		l.last, l.sent = next.URL, "in the mirror's redirect"
		return nil
	}
	l.choose(next.URL)
	return nil
}

// origin returns the scheme, host and port of an address, in one spelling.
func origin(address *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usualPort)
}

// advice says what to do about a status that may be a matter of logins, and is otherwise empty.
func (l *logins) advice(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return l.remedy()
	case http.StatusForbidden:
		// Object stores answer so for a file that they lack.
		return "check the suite's name and uri; if they are right, " + l.remedy()
	case http.StatusProxyAuthRequired:
		return "the proxy wants a login, or another one; give it in the proxy's address or in apt's auth.conf" + l.unread()
	}
	return ""
}

func (l *logins) remedy() string {
	server := fmt.Sprintf("%.200s", origin(l.last))
	if l.sent != "" {
		return fmt.Sprintf("%s refuses the login %s; correct it", server, l.sent)
	}
	encrypted := *l.last
	encrypted.Scheme = "https"
	if entry, found := l.conf.find(&encrypted); found {
		return fmt.Sprintf("%s wants a login, and the one on %s is for https alone; "+
			"use https, or write that machine with http://", server, entry.place)
	}
	var why string
	if origin(l.last) != origin(l.first) {
		why = " (a redirect leads there, and no login follows one to another origin)"
	}
	return fmt.Sprintf(`%s wants a login%s; put "machine %s://%.200s login NAME password SECRET" in %s/lilygate.conf%s`,
		server, why, l.last.Scheme, strings.NewReplacer("[", "", "]", "").Replace(l.last.Host),
		cmp.Or(l.conf.dir, "/etc/apt/auth.conf.d"), l.unread())
}

func (l *logins) unread() string {
	switch {
	case l.conf.unread == nil:
		return ""
	case errors.Is(l.conf.unread, fs.ErrPermission):
		return fmt.Sprintf("; if it is there already, let lilygate's user read it (%v)", l.conf.unread)
	}
	return fmt.Sprintf("; one such file is left out (%v)", l.conf.unread)
}
