package deb822

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
)

func TestSpellingDoesNotChangeWhatIsRead(t *testing.T) {
	value := rapid.SliceOfN(rapid.StringMatching(`[!-~]([ -~]{0,10}[!-~])?`), 0, 3)
	stanza := rapid.MapOfN(rapid.StringMatching(`[a-z][a-z-]{0,8}`), value, 1, 5)
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "spelling") }
		stanzas := rapid.SliceOfN(stanza, 1, 4).Draw(t, "stanzas")
		eol := pick("\n", "\r\n", " \n")
		var text strings.Builder
		text.WriteString(pick("", byteOrderMark) + pick("", eol, "# note"+eol+eol))
		for _, fields := range stanzas {
			for _, name := range slices.Sorted(maps.Keys(fields)) {
				text.WriteString(pick(name, strings.ToUpper(name)) + pick(":", ": ", " :\t", ":"+eol+" "))
				if len(fields[name]) == 0 {
					text.WriteString(".")
					fields[name] = []string{"."}
				} else {
					text.WriteString(strings.Join(fields[name], eol+pick(" ", "\t", "# note"+eol+" ")))
				}
				text.WriteString(eol)
			}
			text.WriteString(pick("", " ", "\t", eol) + eol)
		}

		scanner := NewScanner(strings.NewReader(strings.TrimRight(text.String(), pick("", blanks))), "")
		for _, fields := range stanzas {
			require.True(t, scanner.Scan())
			got, err := scanner.Stanza()
			require.NoError(t, err)
			require.Len(t, got.fields, len(fields))
			for name, lines := range fields {
				require.Equal(t, lines, got.Lines(name))
			}
		}
		require.False(t, scanner.Scan())
	})
}

func TestParseNamesTheLine(t *testing.T) {
	var crowded strings.Builder
	for i := range MaxFields + 1 {
		fmt.Fprintf(&crowded, "F%d: x\n", i)
	}
	for text, want := range map[string]string{
		"\n# only a note\n":   "no fields",
		"\nA: 1\nprose\n":     `line 3: "prose" is not`,
		" A: 1\n":             `line 1: " A: 1" is not`,
		"A: 1\na: 2\n":        `line 2: the field "a" appears twice`,
		"A: 1\n \nB: 2\n":     "line 3: a second stanza",
		"\x1b[2J: x\n":        `"\x1b[2J: x"`,
		"-----BEGIN PGP: X\n": "is not of the form",
		crowded.String():      "more than 256 fields",
	} {
		_, err := Parse([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestFieldsThatAreLong(t *testing.T) {
	long := strings.Repeat("x", 3*bufferSize)
	stanza, err := Parse([]byte("A: " + long + "\nB:\n" + strings.Repeat(" y\n", 500_000)))
	require.NoError(t, err)
	assert.Equal(t, long, stanza.Get("A"))
	assert.Len(t, stanza.Lines("B"), 500_000)
}

func TestScannerStepsOverAnOversizedStanza(t *testing.T) {
	text := "A: " + strings.Repeat("x", MaxStanzaSize) + "\nPackage: huge\n\npackage : small\nPackage-List: no\n"
	scanner := NewScanner(strings.NewReader(text), "Package")

	require.True(t, scanner.Scan())
	assert.Equal(t, []string{"huge"}, scanner.Keys())
	_, err := scanner.Stanza()
	assert.ErrorContains(t, err, "larger than 16 MiB")

	require.True(t, scanner.Scan())
	assert.Equal(t, []string{"small"}, scanner.Keys())
	assert.Equal(t, 4, scanner.Line())
}

func TestReadErrorYieldsNoHalfStanza(t *testing.T) {
	broken := errors.New("broken")
	scanner := NewScanner(io.MultiReader(strings.NewReader("A: 1\n"), iotest.ErrReader(broken)), "")
	assert.False(t, scanner.Scan())
	assert.ErrorIs(t, scanner.Err(), broken)
}

// The quick look at the key must never miss a stanza that the parser would give that key.
func FuzzScanner(f *testing.F) {
	f.Add(byteOrderMark + "package: a\r\nB:\n c\n# d\n \nPackage : e\nPackage: f")
	f.Add("#\n\n:\n\n\tx")
	f.Fuzz(func(t *testing.T, text string) {
		scanner := NewScanner(strings.NewReader(text), "Package")
		for scanner.Scan() {
			stanza, err := scanner.Stanza()
			if err != nil {
				require.Less(t, len(err.Error()), 1000)
				continue
			}
			require.Equal(t, indexOf(stanza.fields, "Package") >= 0, len(scanner.Keys()) == 1)
			if keys := scanner.Keys(); len(keys) == 1 {
				require.True(t, strings.HasPrefix(stanza.Get("Package"), keys[0]))
			}
		}
		require.NoError(t, scanner.Err())
	})
}
