package recipe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/recipe"
)

func TestParseDictionary(t *testing.T) {
	const text = "# comment\n\n\"plain\"\n  name_1 = \"a b\"  \nkw@2=\"\\x00\\xFf\\\\\\\"\"\n\"in\"ner\"\n\"#\"\n\"plain\"\n\"é\xff\""
	want := [][]byte{[]byte("plain"), []byte("a b"), []byte("\x00\xff\\\""), []byte(`in"ner`), []byte("#"), []byte("é\xff")}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		tokens, err := recipe.ParseDictionary([]byte(saved))
		require.NoError(t, err)
		assert.Equal(t, want, tokens)
	}
}

func TestParseDictionaryRefusals(t *testing.T) {
	var many strings.Builder
	for i := range recipe.MaxTokens + 1 {
		fmt.Fprintf(&many, "\"%d\"\n", i)
	}
	for text, want := range map[string]string{
		"\nbare":                             "line 2: `bare` is not an entry",
		`"open`:                              "is not an entry",
		`"a" # comment`:                      "comments on lines of their own",
		`"a" # or "b"`:                       "comments on lines of their own",
		`""`:                                 "the token is empty",
		`"\n"`:                               "bad escape `\\n`",
		`"\x4"`:                              "bad escape",
		`"\xZZ"`:                             "bad escape",
		`"a\"`:                               "bad escape",
		`"` + strings.Repeat("a", 129) + `"`: "over the limit of 128",
		many.String():                        "line 20001: more than the limit",
	} {
		_, err := recipe.ParseDictionary([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestFormatDictionaryLeavesOutWhatAFLRefuses(t *testing.T) {
	tokens := [][]byte{nil, []byte("a\"\\\n\xff"), make([]byte, recipe.MaxTokenSize+1)}
	assert.Equal(t, `"a\x22\x5c\x0a\xff"`+"\n", string(recipe.FormatDictionary(tokens)))
}

func TestDictionaryRoundTrip(t *testing.T) {
	token := rapid.SliceOfN(rapid.Byte(), 1, recipe.MaxTokenSize)
	rapid.Check(t, func(t *rapid.T) {
		tokens := rapid.SliceOfNDistinct(token, 1, 8, func(b []byte) string { return string(b) }).Draw(t, "tokens")
		parsed, err := recipe.ParseDictionary(recipe.FormatDictionary(tokens))
		require.NoError(t, err)
		require.Equal(t, tokens, parsed)
	})
}

func FuzzParseDictionary(f *testing.F) {
	f.Add([]byte("# comment\nname@1=\"a\\x00\\\\\"\r\n\"b\""))
	f.Fuzz(func(t *testing.T, data []byte) {
		tokens, err := recipe.ParseDictionary(data)
		if err != nil {
			require.Empty(t, tokens)
			return
		}
		again, err := recipe.ParseDictionary(recipe.FormatDictionary(tokens))
		require.NoError(t, err)
		require.Equal(t, tokens, again)
	})
}
