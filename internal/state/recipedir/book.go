// Package recipedir owns recipes as folders: reading them, writing them, and those that are built in.
package recipedir

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"lilygate/internal/model/recipe"
)

//go:embed builtin
var builtin embed.FS

// Open returns the built-in recipes, overridden by the sub-folders of
// adminDir, which may be empty. A broken recipe is an error: to pass over it
// would vet its package with less than the admin asked for.
func Open(adminDir string) (*recipe.Book, error) {
	admins, err := loadAdmins(adminDir)
	if err != nil {
		return nil, err
	}
	builtIn, err := loadBuiltIn()
	if err != nil {
		return nil, fmt.Errorf("built-in recipes: %w", err)
	}
	return recipe.NewBook(append(admins, builtIn...)), nil
}

func loadAdmins(dir string) (recipes []recipe.Recipe, err error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := list(os.DirFS(dir), ".", MaxRecipes)
	if err != nil {
		return nil, fmt.Errorf("recipe directory %s: %w; check recipe_dir", dir, err)
	}
	origins := map[string]string{}
	for _, entry := range entries {
		if entry.Name() == ManifestName {
			return nil, fmt.Errorf("recipe directory %s is itself a recipe; set recipe_dir to the directory above it", dir)
		}
		name := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			continue
		}
		r, err := Load(name)
		if err != nil {
			return nil, err
		}
		if other, taken := origins[r.Source]; taken {
			return nil, fmt.Errorf("%s and %s are both recipes for %s; remove one", other, r.Origin, r.Source)
		}
		origins[r.Source] = r.Origin
		recipes = append(recipes, r)
	}
	return recipes, nil
}

func loadBuiltIn() (recipes []recipe.Recipe, err error) {
	entries, err := builtin.ReadDir("builtin")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		fsys, err := fs.Sub(builtin, path.Join("builtin", entry.Name()))
		if err != nil {
			return nil, err
		}
		r, err := LoadFS(fsys, recipe.BuiltIn)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		recipes = append(recipes, r)
	}
	return recipes, nil
}

// Resolve returns the recipe that a person names. A known name wins over a
// directory in the working directory, which may be the package's own tree.
func Resolve(book *recipe.Book, nameOrFolder string) (recipe.Recipe, error) {
	if filepath.Base(nameOrFolder) == ManifestName {
		return Load(filepath.Dir(nameOrFolder))
	}
	if strings.Contains(nameOrFolder, "/") || nameOrFolder == "." || nameOrFolder == ".." {
		return Load(nameOrFolder)
	}
	if r, ok := book.For(strings.ToLower(nameOrFolder)); ok {
		return r, nil
	}
	if info, err := os.Stat(nameOrFolder); err == nil && info.IsDir() {
		return Load(nameOrFolder)
	}
	return recipe.Recipe{}, fmt.Errorf("no recipe or directory is called %.80q; `lilygate recipe list` shows the recipes",
		nameOrFolder)
}
