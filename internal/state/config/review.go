package config

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"lilygate/internal/tomlfile"
)

// DefaultMaxWait is the shortest age at which britney migrates an ordinary upload.
const DefaultMaxWait = 48 * time.Hour

// Gate says where to hold packages back.
type Gate struct {
	GateFiles
	// MaxWait is how long a release is held for want of a verdict.
	MaxWait time.Duration
}

// GateFiles holds the paths of the files to write, if any.
type GateFiles struct {
	BritneyHints, RepreproFilter string
}

// RepreproBinaries is the path of the FilterList that goes with the filter, if there is one.
func (f GateFiles) RepreproBinaries() string {
	if f.RepreproFilter == "" {
		return ""
	}
	return f.RepreproFilter + ".binaries"
}

// FilesOf returns the files that speak for a watch.
func (g Gate) FilesOf(w Watch) GateFiles {
	return GateFiles{cmp.Or(w.BritneyHints, g.BritneyHints), cmp.Or(w.RepreproFilter, g.RepreproFilter)}
}

// Review configures the review server.
type Review struct {
	// Listen is a host and port, if any.
	Listen string
	// URL, if set, is where people reach the server: a scheme and a host, with no slash after it.
	URL string
	// OIDC is nil if only links and tokens sign people in.
	OIDC *OIDC
}

// Site returns the root of the review pages, or "" if none are served. bound is
// the address that Listen came to, if that is known.
func (r Review) Site(bound string) string {
	host, _, err := net.SplitHostPort(r.Listen)
	if err != nil || r.URL != "" {
		return r.URL
	}
	if address, _ := netip.ParseAddr(host); host == "" || address.IsUnspecified() {
		host = "127.0.0.1"
	}
	_, port, _ := net.SplitHostPort(cmp.Or(bound, r.Listen))
	return "http://" + net.JoinHostPort(host, port)
}

// OIDC names an OpenID Connect provider, and who of its users may do what.
type OIDC struct {
	Issuer, ClientID, ClientSecretFile, GroupsClaim string
	// Reviewers and Viewers hold "group:NAME", "email:ADDRESS" and "sub:SUBJECT".
	Reviewers, Viewers []string
}

type fileGate struct {
	fileGateFiles
	MaxWait *string `toml:"max_wait"`
}

type fileGateFiles struct {
	BritneyHints   *string `toml:"britney_hints"`
	RepreproFilter *string `toml:"reprepro_filter"`
}

type fileReview struct {
	Listen *string   `toml:"listen"`
	URL    *string   `toml:"url"`
	OIDC   *fileOIDC `toml:"oidc"`
}

type fileOIDC struct {
	Issuer           string   `toml:"issuer"`
	ClientID         string   `toml:"client_id"`
	ClientSecretFile *string  `toml:"client_secret_file"`
	GroupsClaim      string   `toml:"groups_claim"`
	Reviewers        []string `toml:"reviewers"`
	Viewers          []string `toml:"viewers"`
}

func (c *checker) gate(at tomlfile.Place, given fileGate) Gate {
	return Gate{c.gateFiles(at, given.fileGateFiles), c.duration(at.At("max_wait"), given.MaxWait, DefaultMaxWait)}
}

func (c *checker) gateFiles(at tomlfile.Place, given fileGateFiles) GateFiles {
	file := func(key string, given *string) string {
		path := c.path(at.At(key), given, "")
		if other := c.gateKeys[path]; path != "" && other != "" && other != key {
			c.refuse(at.At(key), "the same file as %s, which has another format; name a file for each", other)
		}
		c.gateKeys[path] = key
		return path
	}
	return GateFiles{file("britney_hints", given.BritneyHints), file("reprepro_filter", given.RepreproFilter)}
}

func (c *checker) review(at tomlfile.Place, given fileReview) Review {
	review := Review{Listen: c.address(at.At("listen"), given.Listen, 8420), OIDC: c.oidc(at.At("oidc"), given.OIDC)}
	if given.Listen == nil && (given.URL != nil || given.OIDC != nil) {
		c.refuse(at.At("listen"), `missing, so no page would be served; write one such as "127.0.0.1:8420"`)
	}
	if given.URL == nil {
		return review
	}
	u, err := url.Parse(strings.TrimSpace(*given.URL))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		c.refuse(at.At("url"), `not the root of a site; write one such as "https://lilygate.example.org"`)
		return review
	}
	// A browser leaves a scheme's own port out of the origin.
	review.URL = u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return review
}

func (c *checker) oidc(at tomlfile.Place, given *fileOIDC) *OIDC {
	if given == nil {
		return nil
	}
	oidc := &OIDC{
		Issuer:           c.secureURL(at.At("issuer"), given.Issuer),
		ClientID:         strings.TrimSpace(given.ClientID),
		ClientSecretFile: c.path(at.At("client_secret_file"), given.ClientSecretFile, ""),
		GroupsClaim:      cmp.Or(strings.TrimSpace(given.GroupsClaim), "groups"),
		Reviewers:        c.people(at.At("reviewers"), given.Reviewers),
		Viewers:          c.people(at.At("viewers"), given.Viewers),
	}
	if oidc.ClientID == "" {
		c.refuse(at.At("client_id"), "missing; register lilygate with the provider, and copy its application id here")
	}
	if len(given.Reviewers)+len(given.Viewers) == 0 {
		c.refuse(at.At("reviewers"), `missing, so nobody could sign in; list some, as in ["group:release-team"]`)
	}
	return oidc
}

// people asks for the kind of each, since anyone can name a group like an address.
func (c *checker) people(at tomlfile.Place, given []string) (people []string) {
	for i, entry := range given {
		kind, name, _ := strings.Cut(entry, ":")
		if kind, name = strings.ToLower(strings.TrimSpace(kind)), strings.TrimSpace(name); kind == "email" {
			name = strings.ToLower(name)
		}
		if name == "" || !slices.Contains([]string{"group", "email", "sub"}, kind) {
			c.refuse(at.Item(i), `%.80q does not say what it names; write "group:NAME", "email:ADDRESS" or "sub:SUBJECT"`, entry)
		}
		people = append(people, kind+":"+name)
	}
	return people
}

// secureURL reads the address of something that is told secrets. Its message
// leaves the value out, which may hold one.
func (c *checker) secureURL(at tomlfile.Place, given string) string {
	u, err := url.Parse(strings.TrimSpace(given))
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && (u.Scheme != "http" || !IsLoopback(u.Host)) {
		c.refuse(at, "not an https URL; plain http is allowed only on loopback")
		return ""
	}
	return u.String()
}
