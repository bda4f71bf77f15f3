package excuses_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"lilygate/internal/debian/archive"
	"lilygate/internal/debian/archive/archivetest"
	"lilygate/internal/debian/excuses"
	"lilygate/internal/debian/source"
	"lilygate/internal/digest"
	_ "lilygate/internal/fixture/seeded"
)

// want is what every file in testdata lists.
var want = []excuses.Candidate{
	{Source: "sprout", OldVersion: "1.9", NewVersion: "1.10"},
	{Source: "seedling", NewVersion: "1:2.0+dfsg-1"},
}

func sample(tb testing.TB, name string) string {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(tb, err)
	return string(text)
}

func pack(t *testing.T, format, text string) string {
	t.Helper()
	var packed bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&packed)
	if format == "xz" {
		var err error
		w, err = xz.NewWriter(&packed)
		require.NoError(t, err)
	}
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func TestEverySpellingReadsTheSame(t *testing.T) {
	files, err := os.ReadDir("testdata")
	require.NoError(t, err)
	for _, file := range files {
		if file.IsDir() {
			continue
		}
		clean := sample(t, file.Name())
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		for name, text := range map[string]string{
			"clean":       clean,
			"Windows":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
			"CR":          strings.ReplaceAll(clean, "\n", "\r"),
			"UTF-16":      utf16,
			"blank lines": strings.ReplaceAll(clean, "\n", "\n\n"),
			"capitals":    strings.NewReplacer("source", "Source", "-version", "-VERSION").Replace(clean),
			"Latin-1":     strings.ReplaceAll(clean, "waiting", "w\xe4iting"),
			"fenced":      "```yaml\n" + clean + "```\n",
			"gzip":        pack(t, "gzip", clean),
			"xz":          pack(t, "xz", clean),
		} {
			t.Run(file.Name()+"/"+name, func(t *testing.T) {
				got, err := excuses.ReadExcuses(strings.NewReader(text))
				require.NoError(t, err)
				assert.Equal(t, want, got)
			})
		}
	}
}

func TestAMalformedItemHidesNoOther(t *testing.T) {
	for name, item := range map[string]string{
		"open quote":     "- source: 'bad\n  new-version: 1",
		"open bracket":   "- source: [bad",
		"scalar":         "- bad",
		"empty":          "-",
		"bad name":       "- {source: ../bad, new-version: 1}",
		"no version":     "- source: bad",
		"two versions":   "- {source: bad, new-version: 1, new-version: 2}",
		"unknown alias":  "- {source: bad, new-version: 2, old-version: *lost}",
		"merges itself":  "- &loop {source: bad, new-version: 2, <<: *loop}",
		"lost its place": "- source: bad\nnew-version: 1",
		"too large":      "- source: bad\n  new-version: 1\n  note: " + strings.Repeat("x", 4<<20),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := excuses.ReadExcuses(strings.NewReader("sources:\n- {source: sprout, old-version: 1.9, new-version: 1.10}\n" +
				item + "\n- source: seedling\n  new-version: 1:2.0+dfsg-1\n"))
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}

func TestTabsMayIndent(t *testing.T) {
	got, err := excuses.ReadExcuses(strings.NewReader(strings.ReplaceAll(sample(t, "britney.yaml"), "  ", "\t")))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestAnEmptyListIsNoError(t *testing.T) {
	for _, text := range []string{"sources: []\n", "sources:\n", "sources: null\nother: 1\n", `{"sources":[]}`} {
		got, err := excuses.ReadExcuses(strings.NewReader(text))
		assert.NoError(t, err, text)
		assert.Empty(t, got, text)
	}
}

func TestAnUnreadableFileIsAnError(t *testing.T) {
	packed := pack(t, "gzip", sample(t, "britney.yaml"))
	for text, message := range map[string]string{
		"":                                  `no list named "sources"`,
		"<html>\n<p>sources: many</p>\n":    `no list named "sources"`,
		"sources: many\n":                   "the item at line 1",
		"sources:\n  sprout: {a: b}\n":      "the item at line 2",
		"sources:\n\n- source: sprout\n":    "the item at line 3: new-version",
		`{"sources": [{"source": "sprout"}`: "cut short",
		packed[:len(packed)-4]:              "unexpected EOF",
	} {
		_, err := excuses.ReadExcuses(strings.NewReader(text))
		assert.ErrorContains(t, err, message, "%q", text)
	}
}

func TestAnItemPastTheLimitIsMalformed(t *testing.T) {
	_, err := excuses.ReadExcuses(strings.NewReader("sources:\n- " + strings.Repeat("x", 4<<20-1)))
	assert.ErrorContains(t, err, "the item at line 2: it is larger than the limit of 4 MiB")
}

func TestNoTextInAnItemMovesItsBounds(t *testing.T) {
	words := rapid.SampledFrom([]string{
		"\n", " ", "- ", "#", "'", `"`, `\`, "[", "]", "{", "}", ",", ": ", "*a", "&a", "---", "sources:", "- source: decoy", "word",
	})
	rapid.Check(t, func(t *rapid.T) {
		var items []map[string]any
		for _, c := range want {
			prose := "x" + strings.Join(rapid.SliceOf(words).Draw(t, "prose"), "")
			items = append(items, map[string]any{
				"excuses": []string{prose}, "source": c.Source, "old-version": c.OldVersion, "new-version": c.NewVersion, "why": prose,
			})
		}
		document := map[string]any{"sources": items}
		var flow yaml.Node
		require.NoError(t, flow.Encode(document))
		flow.Style = yaml.FlowStyle
		for _, marshal := range []func() ([]byte, error){
			func() ([]byte, error) { return yaml.Marshal(document) },
			func() ([]byte, error) { return yaml.Marshal(&flow) },
			func() ([]byte, error) { return json.Marshal(document) },
			func() ([]byte, error) { return json.MarshalIndent(document, "", "\t") },
		} {
			text, err := marshal()
			require.NoError(t, err)
			got, err := excuses.ReadExcuses(bytes.NewReader(text))
			require.NoError(t, err, "%s", text)
			require.Equal(t, want, got, "%s", text)
		}
	})
}

func TestLoad(t *testing.T) {
	text := sample(t, "britney.yaml") + "- bad\n"
	dir := t.TempDir()
	path := filepath.Join(dir, "excuses.yaml.xz")
	require.NoError(t, os.WriteFile(path, []byte(pack(t, "xz", text)), 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	client, err := archive.NewClient(t.Context(), nil)
	require.NoError(t, err)

	for _, location := range []string{path, "file://" + path, server.URL + "/excuses.yaml.xz"} {
		var log bytes.Buffer
		got, sum, err := excuses.Load(zerolog.New(&log).WithContext(t.Context()), client, location)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, digest.Of([]byte(text)), sum)
		assert.Contains(t, log.String(), "left out 1 malformed")
	}

	_, _, err = excuses.Load(t.Context(), client, strings.Replace(server.URL, "//", "//user:secret@", 1)+"/missing")
	require.ErrorIs(t, err, archive.ErrUnavailable)
	assert.NotContains(t, err.Error(), "secret")
	_, _, err = excuses.Load(t.Context(), client, strings.Replace(server.URL, "http", "ftp", 1))
	assert.ErrorContains(t, err, "not supported")
}

func FuzzReadExcuses(f *testing.F) {
	for _, name := range []string{"britney.yaml", "by-hand.yaml", "flow.yaml", "excuses.json"} {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := excuses.ReadExcuses(strings.NewReader(text))
		for _, c := range got {
			assert.NoError(t, source.CheckName(c.Source))
			assert.NoError(t, source.CheckVersion(c.NewVersion))
			assert.NotEqual(t, c.OldVersion, c.NewVersion)
		}
	})
}

func TestTooManyItemsAreRefused(t *testing.T) {
	const item = "- {source: sprout, new-version: 1}\n"
	full := "sources: [" + strings.Repeat("0,", 199_999) + "]\nsources:\n" + item
	_, err := excuses.ReadExcuses(strings.NewReader(full))
	require.NoError(t, err)
	_, err = excuses.ReadExcuses(strings.NewReader(full + item))
	assert.ErrorContains(t, err, "200000 items")
}

func TestAListInBracketsIsHeldToTheSizeOfAnItem(t *testing.T) {
	_, err := excuses.ReadExcuses(strings.NewReader(`{"sources": [` + strings.Repeat("{},\n", 1<<20) + "]}"))
	assert.ErrorContains(t, err, "larger than the limit of 4 MiB")
}

func BenchmarkLimitExcuses(b *testing.B) {
	bomb := archivetest.Bomb(b, ".zst")
	for b.Loop() {
		_, err := excuses.ReadExcuses(strings.NewReader(bomb))
		assert.ErrorContains(b, err, "1024 MiB unpacked")
	}
}

func TestAnItemSaysHowLongItMustStillAge(t *testing.T) {
	for age, days := range map[string]int{"2": 3, "9": 0, "soon": 0} {
		got, err := excuses.ReadExcuses(strings.NewReader(
			"sources:\n- {source: sprout, old-version: '1', new-version: '2', policy_info: {age: {age-requirement: 5, current-age: " + age + "}}}\n"))
		require.NoError(t, err)
		assert.Equal(t, days, got[0].DaysLeft, age)
	}
}
