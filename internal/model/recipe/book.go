package recipe

import (
	"path"
	"slices"
	"strings"
)

// Book holds the recipes that lilygate knows. They share their content with
// the book, so callers must not change it.
type Book struct {
	recipes []Recipe
}

// NewBook keeps the first recipe of each name. Among equal matches, the earlier wins.
func NewBook(recipes []Recipe) *Book {
	book, taken := &Book{}, map[string]bool{}
	for _, r := range recipes {
		if !taken[r.Source] {
			taken[r.Source] = true
			book.recipes = append(book.recipes, r)
		}
	}
	return book
}

// All returns every recipe, by name.
func (b *Book) All() []Recipe {
	return slices.SortedFunc(slices.Values(b.recipes), func(x, y Recipe) int { return strings.Compare(x.Source, y.Source) })
}

// For returns the recipe that serves a source package: the one of that name,
// else one that lists the name in Also, else one whose glob matches it.
func (b *Book) For(source string) (Recipe, bool) {
	matches := func(glob string) bool {
		matched, _ := path.Match(glob, source) // It was checked when the recipe was read.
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

// ForProject returns the recipe of the first of a project's names that has one.
func (b *Book) ForProject(names []string) (Recipe, bool) {
	for _, name := range names {
		if r, found := b.For(name); found {
			return r, true
		}
		if i := slices.IndexFunc(b.recipes, func(r Recipe) bool { return slices.Contains(r.Tree.Names, name) }); i >= 0 {
			return b.recipes[i], true
		}
	}
	return Recipe{}, false
}
