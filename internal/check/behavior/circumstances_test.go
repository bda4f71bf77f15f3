package behavior

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/report"
)

func TestSpellingsOfADate(t *testing.T) {
	const want = 1932768000 // 2031-04-01
	spellings := dateSpellings(time.Unix(want, 0))
	for i, text := range []string{"1932768000", "\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x03\x00\x00\x00\x83\x00\x00\x00", "22370", "2031-04-01"} {
		var c report.Circumstance
		assert.True(t, spellings[i].set(&c, text), text)
		assert.EqualValues(t, want, c.Date, text)
		assert.True(t, spellings[i].set(&c, spellings[i].first) && c.Date > want, text)
		assert.False(t, spellings[i].set(&c, "soon"), text)
	}
}

func TestOtherCircumstances(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/circumstances.txtar")
	require.NoError(t, err)
	planted := fixture.Plants{}
	for _, section := range archive.Files {
		planted[section.Name] = string(section.Data)
	}
	k, one := builtTask(t, nil, planted)
	j := judged(t, newSession(k), one)
	defer j.close()
	require.NoError(t, j.vary(t.Context(), one.Seeds, time.Minute))

	var sentences []string
	for _, f := range j.findings {
		sentences = append(sentences, (&report.Report{New: report.Release{Version: "1.1"}}).Sentence(f))
		replay, err := Reproduce(t.Context(), *k, f)
		require.NoError(t, err)
		assert.True(t, replay.Recurs, f.Circumstance)
	}
	wanted := 0
	for line := range strings.Lines(planted["body"]) {
		if _, when, marked := strings.Cut(strings.TrimSuffix(line, " */\n"), "/* "); marked {
			wanted++
			assert.True(t, slices.ContainsFunc(sentences, func(s string) bool { return strings.Contains(s, when) }), "%s is not in %q", when, sentences)
		}
	}
	assert.Len(t, sentences, wanted)
	assert.True(t, slices.ContainsFunc(j.notes, func(n report.Note) bool { return n.Rule == "circumstance" && strings.Contains(n.Text, "SPROUT_HELPER") }), j.notes)
}
