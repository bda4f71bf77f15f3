package tomlfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/tomlfile"
)

type keyword string

type sample struct {
	Word  keyword  `toml:"word"`
	Share float64  `toml:"share"`
	Text  string   `toml:"text"`
	Count int      `toml:"count"`
	Flag  *bool    `toml:"flag"`
	List  []string `toml:"list"`
	Table struct {
		Text string `toml:"text"`
	} `toml:"table"`
	Rows []struct {
		Text string `toml:"text"`
	} `toml:"row"`
}

const clean = "text = 'é'\nlist = [\n'a',\n'b']\n[table]\ntext = 'c'\n[[row]]\n[[row]]\ntext = 'd'\n"

func TestFilesAsEditorsSaveThem(t *testing.T) {
	var want sample
	_, err := tomlfile.Decode("f", []byte(clean), &want)
	require.NoError(t, err)

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, text := range []string{
		"\ufeff" + clean, wide, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "text", "TEXT"),
	} {
		var got sample
		at, err := tomlfile.Decode("f", []byte(text), &got)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.EqualError(t, at.At("row").Item(1).At("text").Errorf("bad"), "f: line 9: row.text: bad")
	}
}

func TestPlaces(t *testing.T) {
	at, err := tomlfile.Decode("f", []byte(clean), &sample{})
	require.NoError(t, err)
	for want, place := range map[string]tomlfile.Place{
		"f: bad":                     at,
		"f: count: bad":              at.At("count"),
		"f: line 4: list: bad":       at.At("list").Item(1),
		"f: line 6: table.text: bad": at.At("table").At("text"),
		"f: line 7: row.text: bad":   at.At("row").Item(0).At("text"),
	} {
		assert.EqualError(t, place.Errorf("bad"), want)
	}
	assert.True(t, at.At("row").Item(1).At("text").Given())
	assert.False(t, at.At("row").Item(0).At("text").Given())
}

func TestLoneTableIsAListOfOne(t *testing.T) {
	var got sample
	at, err := tomlfile.Decode("f", []byte("[row]\ntext = 'a'"), &got)
	require.NoError(t, err)
	require.Len(t, got.Rows, 1)
	assert.EqualError(t, at.At("row").Item(0).At("text").Errorf("bad"), "f: line 2: row.text: bad")
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\n[table]\nb = 2":                 `f: line 3: unknown key "table.b"`,
		"\n[tabel]":                             `f: line 2: unknown key "tabel"`,
		"text = 'a'\ntext = 'b'":                "f: line 2: not valid TOML",
		"text = 'a'\nText = 'b'":                `f: line 2: "Text" differs only in letter case from "text" on line 1`,
		"[[row]]\n[[Row]]":                      "f: line 2: \"Row\" differs only in letter case",
		"\ntext = bare":                         "f: line 2: not valid TOML",
		"\ntext =\u00a0'a'":                     "f: line 2: not valid TOML: stray character U+00A0",
		"text = “a”":                            "stray character U+201C",
		"# only a comment\n":                    "f: holds no settings",
		"count = '1'":                           "f: line 1: count: wrong kind of value (string); write a whole number",
		"share = '0.5'":                         "write a number such as 0.25, without quotes",
		"word = 1":                              "write text in double quotes",
		"table = {text = 1}":                    "write text in double quotes",
		"flag = 'yes'":                          "write true or false",
		"list = 'a'":                            `write a list, such as ["one", "two"]`,
		"table = 1":                             "[single brackets]",
		"[[table]]":                             "[single brackets]",
		"row = 1":                               "[[double brackets]]",
		"t\x00e\x00":                            "save it as UTF-8",
		"a = " + strings.Repeat("[", 1e6):       "f: line 1: ",
		strings.Repeat("#", tomlfile.MaxSize+1): "larger than the limit",
	} {
		_, err := tomlfile.Decode("f", []byte(text), &sample{})
		assert.ErrorContains(t, err, want)
	}
}

func TestManyProblemsAreCutShort(t *testing.T) {
	var text strings.Builder
	for i := range 25 {
		fmt.Fprintf(&text, "key%d = 1\n", i)
	}
	_, err := tomlfile.Decode("f", []byte(text.String()), &sample{})
	assert.ErrorContains(t, err, "and 5 more")
}

func TestLinesSurviveAnyPadding(t *testing.T) {
	padding := rapid.SliceOfN(rapid.SampledFrom([]string{"\n", "\r\n", " \t\n", "# [[row]]\n"}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		var want []int
		for range rapid.IntRange(1, 5).Draw(t, "rows") {
			lines = append(append(lines, "[[row]]\n"), padding.Draw(t, "padding")...)
			lines = append(lines, "text = 'a'\n")
			want = append(want, len(lines))
		}
		at, err := tomlfile.Decode("f", []byte(strings.Join(lines, "")), &sample{})
		require.NoError(t, err)
		for i, line := range want {
			require.ErrorContains(t, at.At("row").Item(i).At("text").Errorf("bad"), fmt.Sprintf("line %d:", line))
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("row = [{text = 'a'}, {}]\ntable.text = '''\nb'''"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var got sample
		at, err := tomlfile.Decode("f", data, &got)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "f: "), err.Error())
			return
		}
		for i, row := range got.Rows {
			assert.True(t, row.Text == "" || at.At("row").Item(i).At("text").Given())
		}
	})
}
