package recipedir_test

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/fixture"
	"lilygate/internal/model/recipe"
	"lilygate/internal/state/recipedir"
)

// adminDir makes a recipe for each folder name, from the top of its manifest.
func adminDir(t *testing.T, recipes map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, top := range recipes {
		require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o700))
		manifest := top + "\n[[target]]\nname = 'tool'\ncommand = ['/usr/bin/tool']\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, name, "recipe.toml"), []byte(manifest), 0o600))
	}
	return dir
}

func TestForPrefersTheClosestMatch(t *testing.T) {
	dir := adminDir(t, map[string]string{
		"a":    "source = 'wide'\nalso = ['lua*']",
		"b":    "source = 'narrow'\nalso = ['lua5.3']",
		"mine": "source = 'cjson'",
		".git": "not a recipe",
	})
	require.NoError(t, os.WriteFile(filepath.Join(dir, "README"), nil, 0o600))
	book, err := recipedir.Open(dir)
	require.NoError(t, err)

	for source, origin := range map[string]string{
		"cjson": dir + "/mine", "lua5.4": recipe.BuiltIn, "lua5.3": dir + "/b", "luajit": dir + "/a", "zsh": "",
	} {
		found, ok := book.For(source)
		assert.Equal(t, origin, found.Origin, source)
		assert.Equal(t, origin != "", ok, source)
	}

	var names []string
	for _, r := range book.All() {
		names = append(names, r.Source)
	}
	assert.IsIncreasing(t, names)
	assert.Subset(t, names, []string{"cjson", "lua5.4", "narrow", "tiff", "wide"})
}

func TestOpenRefusals(t *testing.T) {
	for want, dir := range map[string]string{
		"check recipe_dir":        filepath.Join(t.TempDir(), "absent"),
		"are both recipes for xz": adminDir(t, map[string]string{"a": "source = 'xz'", "b": "source = 'xz'"}),
		"a/recipe.toml: line 1":   adminDir(t, map[string]string{"a": "sauce = 'xz'"}),
		"is itself a recipe":      adminDir(t, map[string]string{"a": "source = 'xz'"}) + "/a",
	} {
		_, err := recipedir.Open(dir)
		assert.ErrorContains(t, err, want)
	}
}

func TestResolve(t *testing.T) {
	dir := adminDir(t, map[string]string{"cjson": "source = 'cjson'", "mine": "source = 'xz'"})
	t.Chdir(dir)
	book, err := recipedir.Open("")
	require.NoError(t, err)

	for given, origin := range map[string]string{
		"cjson": recipe.BuiltIn, "cJSON": recipe.BuiltIn, "./cjson": dir + "/cjson",
		"mine": dir + "/mine", "mine/": dir + "/mine", "mine/recipe.toml": dir + "/mine",
	} {
		found, err := recipedir.Resolve(book, given)
		require.NoError(t, err)
		assert.Equal(t, origin, found.Origin, given)
	}

	_, err = recipedir.Resolve(book, "absent")
	assert.ErrorContains(t, err, "lilygate recipe list")
	_, err = recipedir.Resolve(book, ".")
	assert.ErrorContains(t, err, "a recipe is a directory with a recipe.toml")
}

func TestTooManyEntriesAreRefused(t *testing.T) {
	fixture.InMemory(t)
	dir := t.TempDir()
	for i := range recipedir.MaxRecipes + 1 {
		require.NoError(t, syscall.Mknod(filepath.Join(dir, strconv.Itoa(i)), syscall.S_IFREG, 0))
	}
	_, err := recipedir.Open(dir)
	assert.ErrorContains(t, err, "more than the limit of 50000 entries")
}
