package archive_test

import (
	"crypto/sha512"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/stretchr/testify/require"

	"lilygate/internal/blob"
	"lilygate/internal/debian/archive/archivetest"
)

// specimen is a generated archive, with the source hello and the binary package libc.
type specimen struct {
	*fixture
	dist, uri  string
	components []string
	release    archivetest.Release
	// edits change the Release file before it is signed, and damages the archive after.
	edits    []func(string) string
	damages  []func()
	authConf string
}

// trait is one way for an archive to be.
type trait func(*specimen)

// dealer hands out a table's keys at random, and each once before any twice.
type dealer struct {
	random *rand.Rand
	decks  map[string][]string
}

func (d dealer) deal(kind string, table map[string]trait) string {
	if len(d.decks[kind]) == 0 {
		deck := slices.Sorted(maps.Keys(table))
		d.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		d.decks[kind] = deck
	}
	card := d.decks[kind][0]
	d.decks[kind] = d.decks[kind][1:]
	return card
}

func usual(*specimen) {}

func at(dist string, fields map[string]string) trait {
	return func(s *specimen) {
		s.dist, s.components = dist, []string{"main"}
		if strings.HasSuffix(dist, "/") {
			s.components = nil
		}
		maps.Copy(s.release.Fields, fields)
	}
}

func field(name, value string) trait {
	return func(s *specimen) { s.release.Fields[name] = value }
}

func dated(layout string, zone int) trait {
	return field("Date", time.Now().Add(-time.Hour).In(time.FixedZone("CEST", zone*3600)).Format(layout))
}

func packed(compression string) trait {
	return func(s *specimen) { s.release.Compression = compression }
}

func summed(release, index []blob.Hash) trait {
	return func(s *specimen) { s.release.Hashes, s.release.IndexHashes = release, index }
}

// edited replaces a pattern in the Release file.
func edited(pattern, replacement string) trait {
	return func(s *specimen) {
		s.edits = append(s.edits, func(text string) string {
			return regexp.MustCompile(pattern).ReplaceAllString(text, replacement)
		})
	}
}

// damaged changes each published file whose path matches, or removes it if change is nil.
func damaged(pattern string, change func([]byte) []byte) trait {
	return func(s *specimen) {
		s.damages = append(s.damages, func() {
			require.NoError(s.t, filepath.WalkDir(s.Dir, func(file string, entry os.DirEntry, err error) error {
				file = strings.TrimPrefix(file, s.Dir)
				switch {
				case err != nil || entry.IsDir() || !regexp.MustCompile(pattern).MatchString(file):
				case change == nil:
					err = os.Remove(s.Path(file))
				default:
					s.Write(file, change(s.Read(file)))
				}
				return err
			}))
		})
	}
}

func flipped(data []byte) []byte {
	data[len(data)/2] ^= 1
	return data
}

func both(traits ...trait) trait {
	return func(s *specimen) {
		for _, each := range traits {
			each(s)
		}
	}
}

// dscBySHA512 leaves the .dsc with no other strong sum.
func dscBySHA512(s *specimen) {
	dsc := s.release.Sources[0]
	text, err := os.ReadFile(dsc)
	require.NoError(s.t, err)
	tarball, err := os.ReadFile(strings.TrimSuffix(dsc, "dsc") + "tar.gz")
	require.NoError(s.t, err)
	sums := fmt.Appendf(nil, "Checksums-Sha512:\n %x", sha512.Sum512(tarball))
	require.NoError(s.t, os.WriteFile(dsc, regexp.MustCompile(`Checksums-Sha256:\n \w+`).ReplaceAll(text, sums), 0o600))
}

// guard has the mirror ask for a login. moved, if set, is where it first redirects to.
func (s *specimen) guard(moved string) {
	s.answer(func(w http.ResponseWriter, r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		file, arrived := strings.CutPrefix(r.URL.Path, "/moved")
		switch {
		case user != "builder" || password != "s3cr@t":
			w.WriteHeader(http.StatusUnauthorized)
		case moved != "" && !arrived:
			http.Redirect(w, r, moved+r.URL.EscapedPath(), http.StatusFound)
		default:
			http.ServeFile(w, r, s.Path(path.Clean(file)))
		}
		return true
	})
}

// loginInFile has the mirror ask for a login, and puts one in auth.conf.
func loginInFile(machine, password string) trait {
	return func(s *specimen) {
		s.guard("")
		s.uri, s.authConf = s.server.URL, "machine "+machine+"\nlogin builder password "+password+"\n"
	}
}

func loginInURI(s *specimen) {
	s.guard("")
	s.uri = strings.Replace(s.server.URL, "//", "//builder:s3cr%40t@", 1)
}

// elsewhere returns another origin that serves the archive, and only to those with no login.
func (s *specimen) elsewhere() string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			s.t.Errorf("a login was sent to another origin, by %s", r.UserAgent())
		}
		http.FileServer(http.Dir(s.Dir)).ServeHTTP(w, r)
	}))
	s.t.Cleanup(server.Close)
	return server.URL
}

// habits are the ways in which archives that apt reads differ. Each archive gets one of each kind.
var habits = []struct {
	kind  string
	table map[string]trait
}{
	{"layout", map[string]trait{
		"usual":          at("stable", nil),
		"unnamed":        at("stable", named("", "")),
		"odd codename":   at("stable", map[string]string{"Codename": "Debian 12 (vendor)"}),
		"buster/updates": at("buster/updates", map[string]string{"Suite": "oldstable", "Codename": "buster", "Components": "updates/main"}),
		"a/b/c":          at("bookworm/product/7.0", named("bookworm/product", "bookworm/product")),
		"flat ./":        at("./", nil),
		"flat /":         at("/", map[string]string{"Codename": "Debian_12"}),
		"flat dir/":      at("home:/user/Debian_12/", map[string]string{"Codename": "Debian_12", "Architectures": ""}),
	}},
	{"sums", map[string]trait{
		"SHA256":             summed(sha256Only, sha256Only),
		"both":               summed(blob.Hashes, blob.Hashes),
		"SHA512":             summed(sha512Only, sha512Only),
		"SHA512 in Release":  summed(sha512Only, sha256Only),
		"SHA512 in indexes":  summed(sha256Only, sha512Only),
		"SHA512 in the .dsc": both(summed(sha256Only, sha256Only), dscBySHA512),
		"SHA512 throughout":  both(summed(sha512Only, sha512Only), dscBySHA512),
	}},
	{"compression", map[string]trait{
		"plain": packed("plain"), "gz": packed(".gz"), "xz": packed(".xz"), "bz2": packed(".bz2"),
		"zst": packed(".zst"), "lzma": packed(".lzma"), "lz4": packed(".lz4"),
	}},
	{"indexes", map[string]trait{
		"by name":          usual,
		"by hash promised": field("Acquire-By-Hash", "yes"),
		"by hash alone": both(func(s *specimen) { s.release.ByHash = true },
			field("Acquire-By-Hash", "true"), damaged(`/(Sources|Packages)[^/]*$`, nil)),
	}},
	{"signature", map[string]trait{
		"inline":   usual,
		"detached": detached,
	}},
	{"date", map[string]trait{
		"RFC 1123":     dated("Mon, 02 Jan 2006 15:04:05 +0000", 0),
		"RFC 850":      dated("Monday, 02-Jan-06 15:04:05 GMT", 0),
		"asctime":      dated(time.ANSIC, 0),
		"another zone": dated(time.RFC1123Z, 2),
		"a named zone": dated(time.RFC1123, 2),
		"ISO 8601":     dated(time.RFC3339, 0),
		"none":         field("Date", ""),
		"valid still":  field("Valid-Until", time.Now().AddDate(0, 0, 7).UTC().Format(time.ANSIC)),
	}},
	{"text", map[string]trait{
		"usual":             usual,
		"a field twice":     edited(`^`, "Architectures: s390x\nLabel: a\nLabel: b\n"),
		"a second stanza":   edited(`$`, "\nSuite: other\n"),
		"lower-case fields": edited(`(?m)^SHA`, "sha"),
		"CRLF":              edited(`\n`, "\r\n"),
		"an odd file":       edited(`(?m)^(SHA\d+:\n)`, "$1 0 0 Release\n 1 1 Release\n"),
	}},
	{"access", map[string]trait{
		"http":             usual,
		"file":             func(s *specimen) { s.uri = s.URI },
		"login in the uri": loginInURI,
		"login in a file":  loginInFile("http://127.0.0.1", "s3cr@t"),
		"moved nearby":     both(loginInFile("http://127.0.0.1", "s3cr@t"), func(s *specimen) { s.guard(s.server.URL + "/moved") }),
		"moved elsewhere":  both(loginInURI, func(s *specimen) { s.guard(s.elsewhere()) }),
	}},
}

// refusal is a trait, and what each of the two says of it.
type refusal struct {
	apt, lilygate string
	trait         trait
}

// faults make both refuse an archive.
var faults = map[string]refusal{
	"another key": {"NO_PUBKEY", "is not in the keyring", func(s *specimen) {
		s.release.Signers = []*openpgp.Entity{archivetest.NewKey(s.t)}
	}},
	"no signature":      {"is not signed", "it is not signed", both(detached, damaged(`Release\.gpg$`, nil))},
	"an expired file":   {"is expired", "it expired", field("Valid-Until", "Thu Jan  2 03:04:05 2020")},
	"an odd expiry":     {"weak security information", "in Valid-Until", field("Valid-Until", "2999-01-01")},
	"a future date":     {"not valid yet", "dated in the future", field("Date", "Tue Jan  1 00:00:00 2999")},
	"no sums":           {"No Hash entry", "weaker sums", edited(`(?mi)^SHA(256|512):`, "X-Sha$1:")},
	"a forged index":    {"Hash Sum mismatch", "was tampered with", damaged(`/(Sources|by-hash/)`, flipped)},
	"a forged tarball":  {"Hash Sum mismatch", `.tar.gz": content does not match`, damaged(`\.tar\.gz$`, flipped)},
	"a forged deb":      {"Hash Sum mismatch", `.deb": content does not match`, damaged(`\.deb$`, flipped)},
	"no login":          {"401", "wants a login", loginInFile("http://other.example.org", "s3cr@t")},
	"a wrong login":     {"401", "refuses the login", loginInFile("http://127.0.0.1", "old-s3cr@t")},
	"a login for https": {"401", "is for https alone", loginInFile("127.0.0.1", "s3cr@t")},
}

// risks are what apt takes, and lilygate refuses on purpose.
var risks = map[string]refusal{
	"another suite":       {lilygate: "another suite", trait: at("stable", named("sid", "sid"))},
	"a pocket":            {lilygate: "another suite", trait: at("noble", named("noble-proposed", "noble"))},
	"a missing component": {lilygate: `no component "contrib"`, trait: both(at("stable", named("stable", "")), withContrib)},
	"an unknown month":    {lilygate: "in Valid-Until", trait: field("Valid-Until", "Thu, 01 Xyz 2999 00:00:00 UTC")},
	"a two-digit year":    {lilygate: "expired on 2020", trait: field("Valid-Until", "Thursday, 02-Jan-20 03:04:05 GMT")},
}

func named(suite, codename string) map[string]string {
	return map[string]string{"Suite": suite, "Codename": codename}
}

func detached(s *specimen) {
	s.release.Detached = true
}

func withContrib(s *specimen) {
	s.components = append(s.components, "contrib")
}

// generate publishes an archive with the dealer's next habits, and then the given trait.
func generate(f *fixture, d dealer, last trait) *specimen {
	s := &specimen{fixture: f, uri: f.server.URL, release: archivetest.Release{
		Sources: []string{f.dsc("hello", "1.0+dfsg~1-1")}, Binaries: []archivetest.Binary{libc}, Fields: map[string]string{},
	}}
	for _, habit := range habits {
		name := d.deal(habit.kind, habit.table)
		f.t.Logf("%s: %s", habit.kind, name)
		habit.table[name](s)
	}
	last(s)
	s.release.Edit = func(text string) string {
		for _, edit := range s.edits {
			text = edit(text)
		}
		return text
	}
	s.PublishRelease(s.dist, s.release)
	for _, damage := range s.damages {
		damage()
	}
	return s
}
