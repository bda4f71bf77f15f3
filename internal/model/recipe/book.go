package recipe

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed builtin
var builtin embed.FS

// Book holds the recipes that lilygate knows. They share their content with
// the book, so callers must not change it.
type Book struct {
	// recipes has the admin's first, so that they win among equal matches.
	recipes []Recipe
}

// Open returns the built-in recipes, overridden by the sub-folders of
// adminDir, which may be empty. A broken recipe is an error: to pass over it
// would vet its package with less than the admin asked for.
func Open(adminDir string) (*Book, error) {
	book := &Book{}
	if adminDir != "" {
		if err := book.addAdmin(adminDir); err != nil {
			return nil, err
		}
	}
	if err := book.addBuiltIn(); err != nil {
		return nil, fmt.Errorf("built-in recipes: %w", err)
	}
	return book, nil
}

func (b *Book) addAdmin(dir string) error {
	entries, err := list(os.DirFS(dir), ".", MaxRecipes)
	if err != nil {
		return fmt.Errorf("recipe directory %s: %w; check recipe_dir", dir, err)
	}
	origins := map[string]string{}
	for _, entry := range entries {
		if entry.Name() == ManifestName {
			return fmt.Errorf("recipe directory %s is itself a recipe; set recipe_dir to the directory above it", dir)
		}
		name := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			continue
		}
		recipe, err := Load(name)
		if err != nil {
			return err
		}
		if other, taken := origins[recipe.Source]; taken {
			return fmt.Errorf("%s and %s are both recipes for %s; remove one", other, recipe.Origin, recipe.Source)
		}
		origins[recipe.Source] = recipe.Origin
		b.recipes = append(b.recipes, recipe)
	}
	return nil
}

func (b *Book) addBuiltIn() error {
	entries, err := builtin.ReadDir("builtin")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		fsys, err := fs.Sub(builtin, path.Join("builtin", entry.Name()))
		if err != nil {
			return err
		}
		recipe, err := LoadFS(fsys, BuiltIn)
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name(), err)
		}
		if !slices.ContainsFunc(b.recipes, func(r Recipe) bool { return r.Source == recipe.Source }) {
			b.recipes = append(b.recipes, recipe)
		}
	}
	return nil
}

// All returns every recipe, by name.
func (b *Book) All() []Recipe {
	return slices.SortedFunc(slices.Values(b.recipes), func(x, y Recipe) int { return strings.Compare(x.Source, y.Source) })
}

// For returns the recipe that serves a source package: the one of that name,
// else one that lists the name in Also, else one whose glob matches it.
func (b *Book) For(source string) (Recipe, bool) {
	matches := func(glob string) bool {
		matched, _ := path.Match(glob, source) // Load has checked the glob.
		return matched
	}
	for _, serves := range []func(Recipe) bool{
		func(r Recipe) bool { return r.Source == source },
		func(r Recipe) bool { return slices.Contains(r.Also, source) },
		func(r Recipe) bool { return slices.ContainsFunc(r.Also, matches) },
	} {
		if i := slices.IndexFunc(b.recipes, serves); i >= 0 {
			return b.recipes[i], true
		}
	}
	return Recipe{}, false
}

// Family names the recipe that a source shares with its other names, or is "".
func (b *Book) Family(source string) string {
	if r, found := b.For(source); found && len(r.Also) > 0 {
		return r.Source
	}
	return ""
}

// Resolve returns the recipe that a person names. A known name wins over a
// folder in the working directory, which may be the package's own tree.
func (b *Book) Resolve(nameOrFolder string) (Recipe, error) {
	if filepath.Base(nameOrFolder) == ManifestName {
		return Load(filepath.Dir(nameOrFolder))
	}
	if strings.Contains(nameOrFolder, "/") || nameOrFolder == "." || nameOrFolder == ".." {
		return Load(nameOrFolder)
	}
	if recipe, ok := b.For(strings.ToLower(nameOrFolder)); ok {
		return recipe, nil
	}
	if info, err := os.Stat(nameOrFolder); err == nil && info.IsDir() {
		return Load(nameOrFolder)
	}
	return Recipe{}, fmt.Errorf("no recipe or folder is called %.80q; `lilygate recipe list` shows the recipes", nameOrFolder)
}
