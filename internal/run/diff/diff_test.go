package diff

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "lilygate/internal/fixture/seeded"
	"lilygate/internal/model/change"
)

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

func TestCompareTrees(t *testing.T) {
	older := tree(t, map[string]string{
		"same.c": "a\n", "gone.c": "a\n", "src/edit.c": "a\nb\nc\nd\n", "cut.c": "a\ncheck\nc\n", "nul.c": "a\nb\n",
	})
	newer := tree(t, map[string]string{
		"same.c": "a\n", "-odd\nname.c": "a\nb", "src/edit.c": "a\nB\nc\nd\ne\nf\n", "cut.c": "a\nc\n", "nul.c": "a\n/*\x00*/\n",
	})
	require.NoError(t, os.Symlink("/etc/passwd", filepath.Join(newer, "link.c")))

	got, err := compareTrees(t.Context(), older, newer)
	require.NoError(t, err)
	assert.Equal(t, change.Change{
		Tree: []string{"-odd\nname.c", "cut.c", "nul.c", "same.c", "src/edit.c"},
		Ranges: map[string][]change.Range{
			"-odd\nname.c": {{First: 1, Last: 2}}, "cut.c": {{First: 2, Last: 2}}, "nul.c": {{First: 2, Last: 2}}, "src/edit.c": {{First: 2, Last: 2}, {First: 5, Last: 6}},
		},
		Files: 5, Lines: 6, Binary: map[string]bool{"nul.c": true},
	}, got)
}

func TestALinkThatLeadsElsewhereChangesItsFile(t *testing.T) {
	files := map[string]string{"v1/a.c": "a\nb\n", "v2/a.c": "a\nB\n", "v2/b.c": "b\n"}
	type links = map[string]string
	second, whole := []change.Range{{First: 2, Last: 2}}, []change.Range{{First: 1, Last: 2}}
	for name, c := range map[string]struct {
		older, newer links
		want         map[string][]change.Range
	}{
		"kept":            {older: links{"x.c": "v1/a.c", "src": "v1"}, newer: links{"x.c": "./v1/a.c", "src": "v1/"}},
		"file":            {links{"x.c": "v1/a.c"}, links{"x.c": "v2/a.c"}, map[string][]change.Range{"x.c": second}},
		"new file":        {nil, links{"x.c": "v2/a.c"}, map[string][]change.Range{"x.c": whole}},
		"through another": {links{"x.c": "y", "y": "v1/a.c"}, links{"x.c": "y", "y": "v2/a.c"}, map[string][]change.Range{"x.c": second, "y": second}},
		"directory":       {links{"src": "v1"}, links{"src": "v2"}, map[string][]change.Range{"src/a.c": second, "src/b.c": {{First: 1, Last: 1}}}},
		"new directory":   {newer: links{"src": "v2", "all": "."}},
		"nowhere":         {older: links{"x.c": "v1/a.c"}, newer: links{"x.c": "gone", "loop": "loop", "out": "/etc/passwd", "up": ".."}},
	} {
		linked := func(links links) string {
			dir := tree(t, files)
			for link, target := range links {
				require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
			}
			return dir
		}
		got, err := compareTrees(t.Context(), linked(c.older), linked(c.newer))
		require.NoError(t, err, name)
		assert.True(t, maps.EqualFunc(c.want, got.Ranges, slices.Equal), "%s: %v", name, got.Ranges)
		assert.Equal(t, len(c.want), got.Files, name)
		assert.Subset(t, got.Tree, slices.Collect(maps.Keys(c.want)), name)
	}
}

func TestWithNoOldTreeAllIsChanged(t *testing.T) {
	got, err := compareTrees(t.Context(), "", tree(t, map[string]string{"a.c": "a\nb\n"}))
	require.NoError(t, err)
	assert.Equal(t, map[string][]change.Range{"a.c": {{First: 1, Last: 2}}}, got.Ranges)
}

func TestEveryNewLineIsChanged(t *testing.T) {
	text := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "d\n", "}\n"}), 0, 12)
	oldPath, newPath := filepath.Join(t.TempDir(), "old"), filepath.Join(t.TempDir(), "new")
	rapid.Check(t, func(r *rapid.T) {
		older, newer := text.Draw(r, "old"), text.Draw(r, "new")
		require.NoError(r, os.WriteFile(oldPath, []byte(strings.Join(older, "")), 0o644))
		require.NoError(r, os.WriteFile(newPath, []byte(strings.Join(newer, "")), 0o644))
		ranges, _, err := compareFiles(t.Context(), oldPath, newPath)
		require.NoError(r, err)
		assert.Equal(r, slices.Equal(older, newer), len(ranges) == 0)
		c := change.Change{Ranges: map[string][]change.Range{"f": ranges}}
		for i, line := range newer {
			assert.True(r, slices.Contains(older, line) || c.Has("f", i+1))
		}
	})
}

func TestHunksShowEachWantedLineAsItIs(t *testing.T) {
	text := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "", "-", "+ +"}), 1, 20)
	oldDir, newDir := t.TempDir(), t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		older, newer, context := text.Draw(r, "old"), text.Draw(r, "new"), rapid.IntRange(0, 3).Draw(r, "context")
		require.NoError(r, os.WriteFile(filepath.Join(oldDir, "f"), []byte(strings.Join(older, "\n")+"\n"), 0o644))
		require.NoError(r, os.WriteFile(filepath.Join(newDir, "f"), []byte(strings.Join(newer, "\r\n")+"\n"), 0o644))
		request, wanted := hunksRequest{Context: context}, rapid.SliceOfN(rapid.IntRange(1, len(newer)), 1, 4).Draw(r, "wanted")
		for _, number := range wanted {
			request.Lines = append(request.Lines, change.Line{File: "f", Number: number}, change.Line{File: "absent", Number: number})
		}
		hunks, err := request.from(t.Context(), oldDir, newDir)
		require.NoError(r, err)
		var shown []int
		rows := 0
		for _, hunk := range hunks {
			for _, row := range hunk.Rows {
				if rows++; row.New > 0 {
					shown = append(shown, row.New)
					assert.Equal(r, newer[row.New-1], row.Text)
				}
				if row.Old > 0 {
					assert.Equal(r, older[row.Old-1], row.Text)
				}
			}
		}
		assert.Subset(r, shown, wanted)
		assert.IsIncreasing(r, shown)
		assert.LessOrEqual(r, rows, len(wanted)*(2*context+1))
	})
}

func TestAMillionChangedLinesAreCounted(t *testing.T) {
	const lines = 1_000_000
	var older, newer strings.Builder
	for n := range lines {
		fmt.Fprintf(&older, "int a%d;\n", n)
		fmt.Fprintf(&newer, "int b%d;\n", n)
	}
	found, err := compareTrees(t.Context(), tree(t, map[string]string{"a.c": older.String()}), tree(t, map[string]string{"a.c": newer.String()}))
	require.NoError(t, err)
	assert.Equal(t, lines, found.Lines)
}

func TestAFilePastTheLimitIsChangedThroughout(t *testing.T) {
	older, newer := tree(t, map[string]string{"a.c": "a\n"}), tree(t, map[string]string{"a.c": "a\n"})
	require.NoError(t, os.Truncate(filepath.Join(newer, "a.c"), maxFileSize+1))
	found, err := compareTrees(t.Context(), older, newer)
	require.NoError(t, err)
	assert.Equal(t, []change.Range{{First: 1, Last: math.MaxInt32}}, found.Ranges["a.c"])
}

func BenchmarkLimitSourceFiles(b *testing.B) {
	dir := b.TempDir()
	for i := range maxFiles + 1 {
		require.NoError(b, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o600))
	}
	for b.Loop() {
		_, err := compareTrees(b.Context(), "", dir)
		assert.ErrorContains(b, err, fmt.Sprintf("more than %d files", maxFiles))
	}
}
