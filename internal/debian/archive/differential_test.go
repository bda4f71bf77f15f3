package archive_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/digest"
)

var (
	archiveSeed  = flag.Uint64("archives.seed", 1, "picks what is compared with apt")
	archiveCount = flag.Int("archives.count", 16, "how many sound archives are compared with apt")
)

func newRandom() *rand.Rand {
	return rand.New(rand.NewPCG(*archiveSeed, 0))
}

// fetchedByApt returns the sums of the files that apt gets, in order.
func (s *specimen) fetchedByApt(t *testing.T) ([]digest.Digest, error) {
	t.Helper()
	entry := fmt.Sprintf("[signed-by=%s] %s %s %s\n", s.Keyring, s.uri, s.dist, strings.Join(s.components, " "))
	root := privateApt(t, map[string]string{
		"etc/apt/sources.list": "deb " + entry + "deb-src " + entry, "etc/apt/auth.conf.d/a.conf": s.authConf,
	})
	for _, args := range []string{"update --error-on=any", "source --download-only hello", "download libc"} {
		if out, err := aptGet(t, root, args); err != nil {
			return nil, errors.New(out)
		}
	}
	files, err := filepath.Glob(root + "/*_*")
	require.NoError(t, err)
	return sumsOf(t, files), nil
}

// fetchedByLilygate is fetchedByApt's counterpart, and reads the auth.conf that that wrote.
func (s *specimen) fetchedByLilygate(t *testing.T) ([]digest.Digest, error) {
	t.Helper()
	s.connect()
	suite := s.Suite(s.dist)
	suite.URI, suite.Components = s.uri, s.components
	snap, err := s.client.Read(t.Context(), suite, nil)
	if err != nil {
		return nil, err
	}
	pkg := s.sources(snap)[0]
	if err := s.client.Fetch(t.Context(), snap, pkg); err != nil {
		return nil, err
	}
	depot := s.depot(snap)
	deb, listed, err := depot.Lookup(t.Context(), libc.Name, libc.Version, libc.Architecture)
	require.NoError(t, err)
	require.True(t, listed)
	files := []string{s.blobs.Path(deb)}
	for _, file := range pkg.Files {
		files = append(files, s.blobs.Path(file.SHA256))
	}
	if err := depot.Fetch(t.Context(), deb); err != nil {
		return nil, err
	}
	return sumsOf(t, files), nil
}

func sumsOf(t *testing.T, files []string) []digest.Digest {
	t.Helper()
	var sums []digest.Digest
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		sums = append(sums, digest.Of(data))
	}
	slices.Sort(sums)
	return sums
}

func TestAptJudgesGeneratedArchives(t *testing.T) {
	d := dealer{random: newRandom(), decks: map[string][]string{}}
	for i := range *archiveCount {
		t.Run(fmt.Sprint("both read ", i), func(t *testing.T) {
			s := generate(newFixture(t), d, usual)
			want, err := s.fetchedByApt(t)
			require.NoError(t, err)
			require.Len(t, want, 3)
			got, err := s.fetchedByLilygate(t)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		t.Run("both refuse "+name, func(t *testing.T) {
			s := generate(newFixture(t), d, faults[name].trait)
			_, err := s.fetchedByApt(t)
			require.ErrorContains(t, err, faults[name].apt)
			_, err = s.fetchedByLilygate(t)
			require.ErrorContains(t, err, faults[name].lilygate)
			assert.NotErrorIs(t, err, archive.ErrBadUpload)
			assert.NotContains(t, err.Error(), "s3cr")
		})
	}
	for _, name := range slices.Sorted(maps.Keys(risks)) {
		t.Run("only apt reads "+name, func(t *testing.T) {
			s := generate(newFixture(t), d, risks[name].trait)
			_, err := s.fetchedByApt(t)
			require.NoError(t, err)
			_, err = s.fetchedByLilygate(t)
			assert.ErrorContains(t, err, risks[name].lilygate)
			assert.ErrorContains(t, err, "on purpose")
		})
	}
}

// Each suite has expired. apt says so if it can read the date, and otherwise calls that invalid.
func TestAptJudgesDates(t *testing.T) {
	spellings := map[string]bool{
		"Sat, 05 Sep 2020 04:01:02 UTC": true, "sAT, 5 sep 2020 4:1:2 GMT": true, "Mon,  5\tSeptember 2020 04:01:02 Z": true,
		"Sat, 05 Sep 2020 04:01:02 +0000": true, "Sat, 05 Sep 2020 04:01:02 -0": true, "Sat, 05 Sep 2020 04:01:02 0": true,
		"Sat, 5Sep 2020 04:01:02.5 UTC": true, "Sat, 05 Syys 2020 04:00:62 UTC": false, "Sat, 05 Syys 2020 04:01:02 UTC": true,
		"Saturday, 05-Sep-120 04:01:02 GMT": true, "Sat., 5-sep-120 04:01:02 +0000": true,
		"Sat Sep  5 04:01:02 2020": true, "sat September 05 4:01:02 2020": true,
		"Sat Sep  5 04:01:02 UTC 2020": false, "Sat, 05 Sep 2020 04:01:02": false, "Sat, 05 Sep 2020 04:01:02 CEST": false,
		"Sa, 05 Sep 2020 04:01:02 UTC": false, "Sat, 32 Sep 2020 04:01:02 UTC": false, "Sat, 05 Sep 2020 24:01:02 UTC": false,
		"2020-09-05T04:01:02Z": false,
	}
	f := newFixture(t)
	dates := slices.Sorted(maps.Keys(spellings))
	var list strings.Builder
	for i, date := range dates {
		name := fmt.Sprint("s", i)
		f.PublishRelease(name, archivetest.Release{Fields: map[string]string{"Valid-Until": date}})
		fmt.Fprintf(&list, "deb-src [signed-by=%s] %s %s main\n", f.Keyring, f.URI, name)
	}
	out, _ := aptGet(t, privateApt(t, map[string]string{"etc/apt/sources.list": list.String()}), "update")
	for i, date := range dates {
		name := fmt.Sprint("s", i)
		require.Equal(t, spellings[date], strings.Contains(out, "/"+name+"/InRelease is expired"), "%s\n%s", date, out)
		want := "in Valid-Until"
		if spellings[date] {
			want = "expired on 2020-09-05 04:01:02 UTC"
		}
		_, err := f.client.Read(t.Context(), f.Suite(name), nil)
		assert.ErrorContains(t, err, want, date)
	}
}

// randomAuthConf returns a few entries, of which some match one of the servers.
func randomAuthConf(random *rand.Rand, hosts []string) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var words []string
	for range random.IntN(4) {
		host := pick(append(hosts, "127.0.0.1", "127.0.0.1", "127.0.0.", "127.0.0.1:1")...)
		machine := pick("", "", "http://", "https://") + host + pick("", "", "", "/", "/deb", "/debian/", "/deb/")
		user, password := fmt.Sprint("login u", random.IntN(1000)), fmt.Sprint(`password "p#:`, random.IntN(1000))
		words = append(words, pick("", "", "#", "default"), "machine", machine)
		words = append(words, pick(user, user, user, ""), pick("", "port 1"), pick(password, password, ""))
	}
	var text strings.Builder
	for _, word := range words {
		text.WriteString(word + pick(" ", "\t", "\n", "\r\n", "\n\n"))
	}
	return text.String() + "\n"
}

func TestAptJudgesAuthConf(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, "[%s %s]", user, password)
	})
	plain, encrypted := httptest.NewServer(echo), httptest.NewTLSServer(echo)
	defer plain.Close()
	defer encrypted.Close()
	root := privateApt(t, map[string]string{
		"etc/apt/apt.conf.d/tls": `Acquire::https::Verify-Peer "false";`, "etc/apt/auth.conf.d/a.conf": "",
	})
	f := newFixture(t)
	f.client.Trust(encrypted)

	random, logins := newRandom(), map[string]bool{}
	for i := range 2 * *archiveCount {
		files := map[string]string{}
		for _, name := range []string{"", ".d/a.conf", ".d/B.conf", ".d/0 x.conf", ".d/z", ".d/0.old"} {
			files[name] = randomAuthConf(random, []string{plain.Listener.Addr().String(), encrypted.Listener.Addr().String()})
			require.NoError(t, os.WriteFile(root+"/etc/apt/auth.conf"+name, []byte(files[name]), 0o600))
		}
		address, saved := []string{plain.URL, encrypted.URL}[i%2]+"/debian/file", fmt.Sprint(root, "/file", i)
		out, err := exec.CommandContext(t.Context(), "/usr/lib/apt/apt-helper", "download-file", address, saved).CombinedOutput()
		require.NoError(t, err, string(out))
		want, err := os.ReadFile(saved)
		require.NoError(t, err)

		body, err := f.client.OpenUnsigned(t.Context(), address)
		require.NoError(t, err)
		got, err := io.ReadAll(body)
		require.NoError(t, errors.Join(err, body.Close()))
		require.Equal(t, string(want), string(got), "%s with %q", address, files)
		logins[string(got)] = true
	}
	assert.Greater(t, len(logins), 5, "many a file has a match")
}
