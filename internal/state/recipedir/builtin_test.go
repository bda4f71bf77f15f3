package recipedir_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lilygate/internal/model/recipe"
	"lilygate/internal/state/recipedir"
)

func TestBuiltInRecipesAreWhole(t *testing.T) {
	book, err := recipedir.Open("")
	require.NoError(t, err)
	require.NotEmpty(t, book.All())
	for _, r := range book.All() {
		t.Run(r.Source, func(t *testing.T) {
			assert.Equal(t, recipe.BuiltIn, r.Origin)
			for _, target := range r.Targets {
				assert.NotEmpty(t, target.Seeds)
				assert.NotEmpty(t, target.Dictionary, target.Name)
				if target.Command == nil {
					assert.Contains(t, string(target.Files[target.Harness]), "LLVMFuzzerTestOneInput")
				}
			}

			encoded, err := json.Marshal(r)
			require.NoError(t, err)
			var carried recipe.Recipe
			require.NoError(t, json.Unmarshal(encoded, &carried))
			assert.Equal(t, r, carried)

			dir := filepath.Join(t.TempDir(), "written")
			require.NoError(t, recipedir.Write(dir, r))
			written, err := recipedir.Load(dir)
			require.NoError(t, err)
			written.Origin = r.Origin
			assert.Equal(t, r, written)
			assert.Error(t, recipedir.Write(dir, r), "a folder that exists is left alone")
		})
	}
}
