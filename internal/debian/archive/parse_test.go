package archive

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/cenkalti/backoff/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lilygate/internal/debian/dists"
	"lilygate/internal/digest"
	_ "lilygate/internal/fixture/seeded"
)

var sampleRelease = "Suite: stable\nDate: Thu, 02 Jan 2020 03:04:05 UTC\nSHA256:\n " + string(digest.Of(nil)) + " 0 main/source/Sources\n"

func TestEverySpellingOfADate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := time.Unix(rapid.Int64Range(0, 1<<32).Draw(t, "time"), 0).UTC()
		zone := time.FixedZone("", 1800*rapid.IntRange(-24, 24).Draw(t, "zone"))
		for _, text := range []string{
			want.Format(time.RFC1123), want.Format(http.TimeFormat), want.In(zone).Format(time.RFC1123Z),
			want.Format(time.ANSIC), strings.ToUpper(want.Format("Monday, 2-January-2006 15:4:5 -0700")),
			want.Format("Mon, _2 Jan 2006  15:04:05") + " Z",
			strings.Replace(want.Format(time.RFC1123), " 0", "  ", 2),
		} {
			got, err := parseDate(text)
			require.NoError(t, err)
			require.Equal(t, want, got, text)
		}
	})
}

func FuzzDate(f *testing.F) {
	for _, text := range []string{"Thu, 02 Jan 2020 03:04:05 +0100", "Thursday, 02-Jan-20 03:04:05 GMT", "Thu Jan  2 03:04:05 2020"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		date, err := parseDate(text)
		if err != nil || date.Year() < 1000 || date.Year() > 9999 {
			return
		}
		again, err := parseDate(date.Format(time.RFC1123))
		require.NoError(t, err)
		require.Equal(t, date.Unix(), again.Unix())
	})
}

func TestAnIndexNeedsSoundSums(t *testing.T) {
	const name = "main/source/Sources"
	line := func(size, name string) string { return " " + string(digest.Of(nil)) + " " + size + " " + name + "\n" }
	other := strings.Replace(sampleRelease, name, "other", 1)
	for want, text := range map[string]string{
		"weaker sums":        other + "MD5Sum:\n d41d8cd98f00b204e9800998ecf8427e 0 " + name + "\n",
		"two different sums": sampleRelease + line("1", name),
		"not a size":         other + line("many", name),
		"not a SHA-512 sum":  other + "SHA512:\n" + line("0", name),
	} {
		r, err := parseRelease([]byte(text))
		require.NoError(t, err)
		_, err = r.forms(name)
		assert.ErrorContains(t, err, want)
		assert.ErrorIs(t, err, ErrRefused)
		_, err = r.forms("other")
		assert.NoError(t, err, "only an index that is needed matters")
	}
}

func TestWhichSuitesAReleaseDescribes(t *testing.T) {
	for _, c := range []struct {
		name, suite, codename string
		want                  bool
	}{
		{"buster/updates", "oldstable", "buster", true},
		{"oldstable/updates", "oldstable", "buster", true},
		{"bookworm/product/7.0", "bookworm/product", "", true},
		{"debian/bookworm", "", "bookworm", true},
		{"stable", "Stable", "", true},
		{"./", "sid", "sid", true},
		{"buster/updates", "stable", "bullseye", false},
		{"buster", "", "buster/updates", false},
		{"noble/updates", "noble-proposed", "noble", false},
		{"noble-security", "noble", "noble", false},
	} {
		r := release{suite: c.suite, codename: c.codename}
		assert.Equal(t, c.want, r.describes(c.name), c)
	}
}

func TestLimitsOfARelease(t *testing.T) {
	r, err := parseRelease([]byte(strings.Replace(sampleRelease, " 0 ", " 1073741825 ", 1)))
	require.NoError(t, err)
	_, _, err = new(Client).fetchIndex(t.Context(), dists.Suite{}, r, "main/source/Sources")
	assert.ErrorContains(t, err, "the limit is 1024 MiB")

	stable, earliest := dists.Suite{Name: "stable"}, r.date.Add(-maxClockSkew)
	assert.NoError(t, r.check(stable, nil, earliest))
	assert.ErrorContains(t, r.check(stable, nil, earliest.Add(-time.Second)), "in the future by more than 10m")
}

func TestSlowUnpackingIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		text, err := unpack(t.Context(), strings.NewReader("text"), "", maxIndexSize)
		require.NoError(t, err)
		defer text.Close()
		time.Sleep(unpackTimeout + time.Second)
		_, err = io.ReadAll(text)
		assert.ErrorContains(t, err, "the limit is 10 minutes")
	})
}

func TestRetryAfterIsHonouredWithinReason(t *testing.T) {
	for header, want := range map[string]time.Duration{"3": 3 * time.Second, "86400": maxRetryAfter} {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}}
		var pause *backoff.RetryAfterError
		require.ErrorAs(t, forBackoff(statusError(&url.URL{}, response)), &pause)
		assert.Equal(t, want, pause.Duration)
	}
}

func TestTrickleIsGivenUp(t *testing.T) {
	slow := &transfer{
		address: &url.URL{}, body: io.NopCloser(strings.NewReader("x")), cancel: func(error) {},
		timer: time.NewTimer(time.Hour), start: time.Now().Add(-time.Hour),
	}
	defer slow.Close()
	_, err := io.ReadAll(slow)
	assert.ErrorContains(t, err, "less than 8 KiB a second")
}

func TestProxyChoice(t *testing.T) {
	for _, name := range []string{"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"} {
		t.Setenv(name, "http://environment")
	}
	t.Setenv("NO_PROXY", "near.example.org")
	t.Setenv("no_proxy", "near.example.org")
	config := aptConfig{
		"acquire::http::proxy":                     "http://general",
		"acquire::http::proxy::own.example.org":    "http://own",
		"acquire::http::proxy::direct.example.org": "DIRECT",
		"acquire::https::proxy::own.example.org":   "http://secure",
	}
	proxy := func(config aptConfig, address string) string {
		parsed, err := url.Parse(address)
		require.NoError(t, err)
		chosen, err := config.proxy(&http.Request{URL: parsed})
		require.NoError(t, err)
		if chosen == nil {
			return "none"
		}
		return chosen.Host
	}
	for address, want := range map[string]string{
		"http://mirror.example.org": "general", "https://mirror.example.org": "general",
		"http://OWN.example.org:8080": "own", "https://own.example.org": "secure",
		"http://direct.example.org": "none", "http://near.example.org": "none",
	} {
		assert.Equal(t, want, proxy(config, address), address)
	}
	assert.Equal(t, "environment", proxy(nil, "http://mirror.example.org"))
}

func FuzzRelease(f *testing.F) {
	f.Add([]byte(sampleRelease))
	f.Add([]byte(sampleRelease + "Suite\nSHA512: " + strings.Repeat("a", 128) + " 1 ./Sources\r\nMD5Sum:\n a 1 b"))
	f.Fuzz(func(t *testing.T, text []byte) {
		r, err := parseRelease(text)
		if err != nil {
			require.Less(t, len(err.Error()), 2000)
			return
		}
		for _, file := range r.files {
			if file.fault == nil {
				require.NoError(t, file.SHA256.Check())
				require.GreaterOrEqual(t, file.Size, int64(0))
			}
		}
	})
}

// fixedKey is the same in each of the fuzzer's processes.
func fixedKey(f *testing.F) *openpgp.Entity {
	f.Helper()
	key, err := openpgp.NewEntity("Test Archive", "", "", &packet.Config{
		Algorithm: packet.PubKeyAlgoEdDSA, Rand: strings.NewReader(strings.Repeat("seed", 1000)),
		Time: func() time.Time { return time.Unix(1.6e9, 0) },
	})
	require.NoError(f, err)
	return key
}

func FuzzKeyring(f *testing.F) {
	var binary, armored bytes.Buffer
	w, err := armor.Encode(&armored, openpgp.PublicKeyType, nil)
	require.NoError(f, err)
	require.NoError(f, fixedKey(f).Serialize(io.MultiWriter(&binary, w)))
	require.NoError(f, w.Close())
	f.Add(binary.Bytes())
	f.Add(bytes.Repeat(append(armored.Bytes(), '\n'), 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		keys, err := parseKeys(data)
		require.Equal(t, err == nil, len(keys) > 0, "a file gives keys, or says why not")
	})
}

// Whatever is done to a signed file, only the text that was signed comes out.
func FuzzInRelease(f *testing.F) {
	key := fixedKey(f)
	var signed bytes.Buffer
	w, err := clearsign.Encode(&signed, key.PrivateKey, nil)
	require.NoError(f, err)
	_, err = io.WriteString(w, strings.TrimSpace(sampleRelease))
	require.NoError(f, err)
	require.NoError(f, w.Close())
	ring := keyring{keys: openpgp.EntityList{key}}
	_, err = ring.verifyInline(signed.Bytes(), time.Now())
	require.NoError(f, err)

	f.Add(signed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if signed, err := ring.verifyInline(data, time.Now()); err == nil {
			require.Equal(t, sampleRelease, string(signed.text))
		}
	})
}

func FuzzAptSources(f *testing.F) {
	f.Add("deb [a=b signed-by=/k] http://mirror.example.org/debian sid main # note\n")
	f.Add("Types: deb\nURIs: a b\nSuites: c\nComponents: main\nSigned-By:\n x\n .\n y\n")
	f.Fuzz(func(t *testing.T, text string) {
		sources, _ := parseDeb822Sources([]byte(text))
		for _, source := range append(sources, parseOneLineSources(text)...) {
			require.NotEmpty(t, source.suite)
			require.Contains(t, text, source.suite)
			require.Contains(t, text, source.uri)
		}
	})
}
